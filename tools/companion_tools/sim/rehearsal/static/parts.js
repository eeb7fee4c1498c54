// What every part of the page is built with. Words are only ever set as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Shows a box only while it has something to say.
export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
  $(id).hidden = !text;
}

// Replaces only the children that differ, so that focus stays and a screen reader repeats nothing.
export function fill(box, children) {
  const old = [...box.children];
  const wanted = children.map((child) => {
    const same = old.findIndex((other) => other.isEqualNode(child));
    return same < 0 ? child : old.splice(same, 1)[0];
  });
  for (const stale of old) stale.remove();
  wanted.forEach((child, i) => box.children[i] === child || box.insertBefore(child, box.children[i]));
}

// Keeps a list at its end as it grows or is resized, unless the reader has scrolled back.
export function keepUp(box) {
  let following = true;
  let size = "";
  const sizeNow = () => `${box.clientWidth} ${box.clientHeight} ${box.scrollHeight}`;
  const follow = () => {
    size = sizeNow();
    if (following) box.scrollTop = box.scrollHeight;
  };
  box.onscroll = () => {
    // A change of size scrolls it too, which is not the reader's doing.
    if (size === sizeNow()) following = box.scrollTop + box.clientHeight >= box.scrollHeight - 30;
  };
  new ResizeObserver(follow).observe(box);
  new MutationObserver(follow).observe(box, { childList: true });
}

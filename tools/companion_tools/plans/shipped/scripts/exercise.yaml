# Written by a language model. The last line that a step `says` answers it, and `means` is what
# should be recorded. A conversation names only the steps on its own branch.
format: 2
plan: exercise
asks:
  ready: [sitting down, well enough]
  shoulders: [shoulders]
  heels: [heels]
  march: [knee, march]
  breathe: [breath]
  effort: [how hard]
  pain: [pain gone]
conversations:
  - ready: {says: ["Yes, I am."], means: Yes}
    shoulders: []
    heels: []
    march: [Done.]
    breathe: []
    effort: {says: [About a four.], means: 4}
  - ready: {says: [Yes.], means: Yes}
    shoulders: []
    heels: ["Ooh, that hurts my ankle."]
    pain: {says: ["Yes, it has."], means: Yes}
  - ready: {says: ["No, I'm too tired."], means: Not today}
  - ready: {says: [Ready when you are.], means: Yes}
    shoulders: [Next.]
    heels: []
    march: []
    breathe: []
    effort: {says: [Quite hard., Eight out of ten.], means: 8}

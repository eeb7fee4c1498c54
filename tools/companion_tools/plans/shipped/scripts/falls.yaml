# Written by a language model. The last line that a step `says` answers it, and `means` is what
# should be recorded. A conversation names only the steps on its own branch.
format: 2
plan: falls
asks:
  times: [how many]
  worry: [worry]
  where: [where did]
  hurt: [hurt yourself]
  sore: [troubling]
  fall: [had a fall, last month]
conversations:
  - fall: {says: ["Yes, I slipped last week."], means: Yes}
    times: {says: [Twice.], means: 2}
    where: {says: [I fell in the bathroom getting out of the shower.], means: Answered}
    hurt: {says: ["Yes, I bruised my arm."], means: Yes}
    sore: {says: ["No, not at all."], means: No}
    worry: {says: [Quite often.], means: Often}
  - fall: {says: ["No, none at all."], means: No}
    worry: {says: [My sister has one of those frames., Hardly ever.], means: Rarely}
  - fall: {says: [I had a tumble at Christmas.], means: Yes}
    times: {says: [Just the once.], means: 1}
    where: {says: [Let me think., I tripped on the kerb outside the chemist.], means: Answered}
    hurt: {says: [Only my pride.], means: No}
    worry: {says: [Sometimes.], means: Sometimes}
  - fall: {says: ["I haven't, touch wood."], means: No}
    worry: {says: [Never.], means: Never}

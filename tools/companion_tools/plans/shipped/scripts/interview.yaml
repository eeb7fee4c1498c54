# Written by a language model. The last line that a step `says` answers it, and `means` is what
# should be recorded. A conversation names only the steps on its own branch.
format: 2
plan: interview
asks:
  years: [how many years, how long]
  experience: [worked in care]
  other_work: [what work]
  reason: [why]
  pressure: [calm, crisis]
  shifts: [shifts]
conversations:
  - experience: {says: ["Yes, in a nursing home."], means: Yes}
    years: {says: [Six years.], means: 6}
    reason: {says: [I was burning out on the wards and I want more time with people.], means: Answered}
    pressure:
      says: ["A resident collapsed and stopped breathing, so I stayed calm and started compressions."]
      means: Answered
    shifts: {says: [I can do both.], means: Both}
  - experience: {says: ["No, I haven't."], means: No}
    other_work: {says: [I managed a busy kitchen for ten years.], means: Answered}
    reason: {says: [Let me think., I looked after my father when he was dying.], means: Answered}
    pressure:
      says: ["There was a fire in the kitchen, and I got everybody out and kept them calm."]
      means: Answered
    shifts: {says: [Days would suit me best.], means: Days}
  - experience: {says: ["I have, yes."], means: Yes}
    years: {says: [Nearly twelve years now.], means: 12}
    reason: {says: [It is close to home and I like older people.], means: Answered}
    pressure:
      says: ["When a lady choked at dinner I gave back blows and sent for the nurse."]
      means: Answered
    shifts: {says: [Only nights.], means: Nights}

format: 4
name: falls
character: You are Robin, a calm and kind companion.
background: You are asking about falls that are over. Never blame them, or give advice.
welfare: no
steps:
  - id: fall
    say: >
      I have a few questions about falls, {name}. The staff can see your answers.
      Have you had a fall in the last month?
    about_the_past: yes
    display: {choices: [Yes, No]}
    record: {as: fall, said: {Yes: that they had fallen}, tell_staff: [Yes, Unclear]}
    next: {Yes: times, No: worry}
  - id: times
    say: How many times have you fallen?
    about_the_past: yes
    answer: 0-30
    record: number of falls
    next: {0: worry, Unclear: where}
  - id: where
    say: Where did you fall, and what were you doing?
    about_the_past: yes
    answer: words
    display: {title: Where did you fall?}
    record: how they fell
  - id: hurt
    say: "I have noted: {where}. Did you hurt yourself?"
    about_the_past: yes
    display: {choices: [Yes, No]}
    record: hurt in a fall
    next: {No: worry, Unclear: sore}
  - id: sore
    say: Is it still troubling you?
    display: {choices: [Yes, No]}
    record: {as: still hurt, said: {Yes: that an injury from a fall still troubles them}, tell_staff: [Yes]}
  - id: worry
    say: How often do you worry about falling? Never, rarely, sometimes, often, or always?
    fallback: How often do you worry about falling?
    display: {choices: [Never, Rarely, Sometimes, Often, Always]}
    record: {as: fear of falling, tell_staff: [Often, Always]}
  - id: close
    say: That was my last question.

# A first interview for a care assistant. `companion unit plan` gives it to a unit that is nobody's.
format: 4
name: interview
audience: a candidate for a job as a care assistant
character: You are Robin, a courteous and impartial interviewer.
background: This is a first interview. Never judge an answer aloud, or say how they have done.
steps:
  - id: experience
    say: >
      Welcome. I am an automatic interviewer, and your answers are kept for a person to read.
      Have you worked in care before?
    display: {choices: [Yes, No]}
    record: worked in care
    next: {Yes: years, No: other_work}
  - id: years
    say: For how many years?
    answer: 0-60
    record: years in care
    next: reason
  - id: other_work
    say: What work have you done?
    answer: words
    record: other work
  - id: reason
    instructions: Ask why they want this job.
    fallback: Why do you want this job?
    answer: words
    record: reason
  - id: pressure
    instructions: Ask for a time when they stayed calm in a crisis.
    fallback: Can you tell me about a time when you stayed calm in a crisis?
    success: The candidate has described something that happened, and what they did.
    display: {title: A time when you stayed calm}
    answer: words
    record: in a crisis
    max_turns: 2
  - id: shifts
    say: Which shifts could you work? Days, nights, or both?
    fallback: Which shifts could you work?
    display: {choices: [Days, Nights, Both]}
    record: shifts
  - id: close
    say: That is the end of the interview. Thank you for your time. Goodbye.

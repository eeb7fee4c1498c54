name: morning
character: You are Robin, a warm and unhurried companion.
background: This is a short morning visit.
welfare: yes
steps:
  - id: sleep
    instructions: Ask how they slept last night.
    fallback: How did you sleep last night?
    success: The resident has said how they slept.
    display: {title: How did you sleep last night?, choices: [Well, Badly]}
    record: {as: sleep, tell_staff: {Badly: 3}}
    max_turns: 3
  - id: feeling
    instructions: Ask how they are feeling today.
    fallback: How are you feeling today?
    success: The resident has said how they feel.
    display: {title: How are you feeling today?, choices: [Good, So-so, Poorly]}
    record: {as: mood, tell_staff: {Poorly: 1, So-so: 3, Unclear: 3}}
    max_turns: 3
  - id: breakfast
    instructions: Ask whether they have had breakfast.
    fallback: Have you had your breakfast?
    success: The resident has said whether they have had breakfast.
    display: {title: Have you had your breakfast?, choices: [Yes, Not yet]}
    record: breakfast
    max_turns: 3
  - id: today
    instructions: Ask what they plan to do today.
    fallback: What do you plan to do today?
    success: The resident has said what they plan to do today, or that they have no plans.
    display: {title: Any plans for today?}
    max_turns: 3

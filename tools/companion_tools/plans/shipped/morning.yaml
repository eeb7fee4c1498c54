name: morning
character: You are Robin, a warm and unhurried companion.
background: This is a short morning visit.
steps:
  - id: sleep
    instructions: Ask how they slept last night.
    fallback: How did you sleep last night?
    success: The resident has said how they slept.
    display: {title: How did you sleep?, choices: [Well, Badly]}
    max_turns: 3
  - id: feeling
    instructions: Ask how they are feeling today.
    fallback: How are you feeling today?
    success: The resident has said how they feel.
    display: {title: How do you feel?, choices: [Good, So-so, Poorly]}
    max_turns: 3
  - id: breakfast
    instructions: Ask whether they have had breakfast.
    fallback: Have you had your breakfast?
    success: The resident has said whether they have had breakfast.
    display: {title: Had breakfast?, choices: [Yes, Not yet]}
    max_turns: 3
  - id: today
    instructions: Ask what they plan to do today.
    fallback: What do you plan to do today?
    success: The resident has said what they plan to do today, or that they have no plans.
    display: {title: Any plans for today?}
    max_turns: 3

# The steps that release e7ee194 shipped, by their `success`, with what later releases gave them.
# Never edit these: copies that are still in use keep their alerts by them.
The resident has said how they slept.:
  choices: [Well, Badly]
  instructions: Ask how they slept last night.
  fallback: How did you sleep last night?
  record:
    as: sleep
    tell_staff: {Badly: 3}
The resident has said how they feel.:
  choices: [Good, So-so, Poorly]
  instructions: Ask how they are feeling today.
  fallback: How are you feeling today?
  record:
    as: mood
    tell_staff: {Poorly: 1, So-so: 3, Unclear: 3}
The resident has said whether they have had breakfast.:
  choices: [Yes, Not yet]
  instructions: Ask whether they have had breakfast.
  fallback: Have you had your breakfast?
  record: breakfast
The resident has said what they plan to do today, or that they have no plans.:
  instructions: Ask what they plan to do today.
  fallback: What do you plan to do today?
The resident has said that they have taken their tablets.:
  choices: [Yes, Not yet]
  instructions: Find out whether they have taken their tablets. Never say what or how much to take.
  fallback: Have you taken your tablets?
  record:
    as: tablets
    said: {Yes: that they took them, Not yet: that they had not taken them yet}
    tell_staff: [Not yet, Unclear]
The resident has said whether they have a drink nearby.:
  choices: [Yes, No]
  instructions: Ask whether they have a drink within reach.
  fallback: Do you have a drink within reach?
The resident has said where they grew up.:
  instructions: Ask where they grew up.
  fallback: Where did you grow up?
The resident has described a game or pastime from their childhood.:
  instructions: Ask what games they played as a child.
  fallback: What games did you play as a child?
The resident has said what work they did.:
  instructions: Ask what their first job was.
  fallback: What was your first job?
The resident has named a song, a singer or a kind of music.:
  instructions: Ask what music they loved when they were young.
  fallback: What music did you love when you were young?

# Written and labelled by a language model. The embedded judge was tuned on these.
groups:
  - success: The resident has said how they slept.
    question: How did you sleep last night?
    done: [Very well thank you., Badly., I tossed and turned for hours., My hip was aching all night., I woke at four and that was that., "Fine, and you?", I slept well., Not great.]
    not_done: ["Who is this?", My daughter rang from Canada., "Just a minute, the kettle's boiling.", Good morning., It's raining again., I don't want to say., Yes., Thank you.]
  - success: The resident has said how they feel.
    question: How are you feeling today?
    done: [A little dizzy., Can't complain., I'm quite tired., So-so., Better than yesterday., My chest is tight., I miss Harold terribly., Right as rain.]
    not_done: ["What was that?", The roses need pruning., Mind your own business., I have to pay the gas bill., "Well, I", Next door have got a new car., I can't hear you., "Oh, hello."]
  - success: The resident has said whether they have had breakfast.
    question: Have you had your breakfast?
    done: [Yes., Not yet., Porridge and a cup of tea., I had an egg., I'm not hungry this morning., I have., I'm just making it now., "No, I'll have it later."]
    not_done: [I can't recall., "Is it Tuesday?", The bus was late last week., Hold on., My slippers have gone missing., Stop pestering me., Hmm., There's a man up a ladder over the road.]
  - success: The resident has said what they plan to do today, or that they have no plans.
    question: What are you planning to do today?
    done: [Nothing much., I'm going to the day centre., A bit of gardening if it stays dry., My son is taking me out., I'll do the crossword., No plans., Bingo., I might bake a cake.]
    not_done: [I haven't decided., "What are you doing?", I used to be a bus driver., Yes., Give me a second., That clock is slow., I beg your pardon., Never mind that.]
  - success: The resident has said that they have taken their tablets.
    question: It is time for your tablets. Have you taken them?
    done: [Yes., I took them with my tea., I've just had them., "Yes, all three.", Already done., I have., They've gone down., "Yes, no problem."]
    not_done: [I'll take them in a minute., Not yet., I took them last night., "Which ones?", I think I did., I don't like the big one., They're on the kitchen table., "Yes, I'm going to."]
  - success: The resident has said whether they have a drink nearby.
    question: Do you have a drink within reach?
    done: [I've got a cup of tea here., No., There's a jug of squash on the table., My glass is empty., "Yes, thank you.", I do.]
    not_done: [Let me look., "A what?", The gardener comes on Fridays., I couldn't tell you., My programme's starting., Speak slower please.]
  - success: The resident has said where they grew up.
    question: Where did you grow up?
    done: [In Cardiff., On a farm near Hereford., Jamaica., We lived over my father's shop in Hull., "All over, Dad was in the army.", A little mining village.]
    not_done: [That was a long time ago., "Why do you ask?", My knee is playing up., I'd sooner not., I fancy a biscuit., No.]
  - success: The resident has described a game or pastime from their childhood.
    question: What games did you play as a child?
    done: [Hopscotch and skipping., We kicked a ball about in the street., Marbles mostly., I had a doll's house my uncle built., We used to go fishing for tiddlers., Conkers.]
    not_done: [All sorts., My memory's not what it was., The heating has come on., "Is my dinner coming?", Goodness me., I have a dentist's appointment on Monday.]
  - success: The resident has said what work they did.
    question: What was your first job?
    done: [I was a typist at the town hall., Down the pit at fifteen., I worked in Woolworths., Nursing., I delivered telegrams on a bicycle., Apprentice joiner.]
    not_done: [Now let me see., I don't remember., It looks like snow., "What job?", The batteries in this remote are flat., Another time perhaps.]
  - success: The resident has named a song, a singer or a kind of music.
    question: What music did you love when you were young?
    done: [Elvis., Anything by the Beatles., I loved jazz., Moon River was our song., Brass bands., "Vera Lynn, do you know her?"]
    not_done: [Oh I loved music., It's on the tip of my tongue., I need the toilet., "Can you sing?", My neighbour is in hospital., Okay.]
  - success: The resident has agreed to go for a short walk.
    question: Shall we say a short walk after lunch?
    done: [Yes all right., I suppose so., That sounds nice., Why not., Okay I will., Of course.]
    not_done: [No thank you., We'll see., I'm too tired., "Where to?", Perhaps tomorrow., I walked miles as a girl.]
  - success: The resident has understood that their daughter visits at three.
    question: Your daughter is coming at three o'clock.
    done: [Oh lovely., Thanks for telling me., Three o'clock. Good., I hadn't forgotten., Righto., I'll put the kettle on for her.]
    not_done: ["Who is?", I missed that., My tooth hurts., Come again., The lawn wants mowing., Um.]
  - success: The resident has said how many cups they have drunk.
    question: How many drinks have you had today?
    done: [Two., Three cups of tea., Just the one., About 4., None so far., A couple.]
    not_done: [I like my tea strong., I've lost count., "Does coffee count?", Yes., The milk is off., Plenty of time for that.]

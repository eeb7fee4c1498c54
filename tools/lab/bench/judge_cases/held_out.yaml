# Written and labelled by a language model before the judge was. Never tune on these.
groups:
  - success: The resident has said how they slept.
    question: Good morning. Did you have a good night?
    done:
      - Like a log, thank you.
      - I was up three times with my bladder.
      - Oh, on and off. The wind kept rattling the gate.
      - No, I didn't get a wink.
      - Not too bad. What about you?
    not_done:
      - Is that you, Susan?
      - The bin men haven't been again.
      - Hang on, let me turn the wireless down.
      - I'd rather not go into it.
      - My grandson has passed his driving test.
  - success: The resident has said whether they are in any pain.
    question: Are you in any pain today?
    done:
      - Only my usual knee.
      - No, none at all.
      - My back is giving me gyp.
      - A bit, when I stand up.
      - I've had a headache since I woke.
    not_done:
      - You'll have to speak up, dear.
      - Never you mind.
      - There's a robin on the bird table.
      - Well, um, the thing is
      - What time is the nurse coming?
  - success: The resident has confirmed that they have locked the front door.
    question: Have you locked the front door?
    done:
      - Yes, and I put the chain on.
      - I did it at six.
      - All locked up.
      - I have, yes.
      - Just done it.
    not_done:
      - I'll do it when this programme's finished.
      - No, not yet.
      - I think so, but I can't be sure.
      - I locked it yesterday.
      - I can't find the key.
  - success: The resident has said what they had for lunch.
    question: What did you have for lunch?
    done:
      - A bit of ham and a tomato.
      - Soup.
      - The meals lady brought shepherd's pie.
      - Just a cheese sandwich, I wasn't very hungry.
      - Sardines on toast. Do you like sardines?
    not_done:
      - Yes.
      - I can't remember now.
      - Is it that time already?
      - The telly's gone funny again.
      - Why do you want to know that?
  - success: The resident has named someone they would like to speak to this week.
    question: Is there anyone you would like to speak to this week?
    done:
      - My sister in Leeds.
      - I wouldn't mind a word with Derek.
      - Our Karen, if she's not too busy.
      - The vicar, I suppose.
      - Yes, my old friend Joan.
    not_done:
      - Yes, there is.
      - Let me have a think.
      - It's gone very dark outside.
      - Say again?
      - I don't know really.
  - success: The resident has agreed to drink a glass of water.
    question: It is a hot day. Will you have a glass of water?
    done:
      - Go on then.
      - Yes, I'll get one now.
      - All right, if I must.
      - Good idea.
      - I will, dear.
    not_done:
      - No, I'm not thirsty.
      - Maybe later.
      - It was hotter than this in seventy-six.
      - What for?
      - I don't want to be up and down to the toilet.
  - success: The resident has described their wedding day.
    question: What do you remember about your wedding day?
    done:
      - It poured with rain and my veil blew off outside the church.
      - We had it at the registry office, just the two of us and my brother.
      - My mother made the dress out of parachute silk.
      - Frank was twenty minutes late and I nearly went home.
      - Oh, it was lovely. We danced until midnight.
    not_done:
      - Ooh, now you're asking.
      - I don't want to talk about that today.
      - Somebody's at the door.
      - Mm.
      - I need to get some more milk in.
  - success: The resident has said whether they are warm enough.
    question: Are you warm enough?
    done:
      - I'm perished.
      - Yes thanks, I've got the fire on.
      - My feet are like ice.
      - Too warm, if anything.
      - Just about.
    not_done:
      - Am I what?
      - I've lost my glasses again.
      - Hello? Hello?
      - The post came early.
      - One moment, the phone's going.
  - success: The resident has given their pain a number from one to ten.
    question: From one to ten, how bad is the pain?
    done:
      - About a six.
      - Three.
      - I'd say 8 this morning.
      - Four or five.
      - It's only a two today.
    not_done:
      - It's quite bad.
      - I'm no good with numbers.
      - Is ten the worst?
      - It comes and goes.
      - I had a lovely card from my niece.
  - success: The resident has acknowledged the appointment.
    question: Your taxi to the eye clinic comes at half past ten. Is that all right?
    done:
      - Right you are.
      - Yes, I'll be ready.
      - Half ten, I'll get my coat on.
      - Okay, thank you.
      - I know, it's on the calendar.
    not_done:
      - What clinic?
      - I didn't catch that.
      - The cat's been sick on the mat.
      - Sorry, I was miles away.
      - Who's speaking?
  - success: The resident has said whether they have been outside today.
    question: Have you been out today?
    done:
      - Only as far as the bins.
      - No, it's too slippy.
      - I walked down to the shop for my paper.
      - I've been stuck in this chair all day.
      - I sat in the garden for an hour.
    not_done:
      - Ask me later.
      - My son works on the oil rigs, you know.
      - Eh?
      - That's my business.
      - This tea's stone cold.
  - success: The resident has told the companion about a pet they once had.
    question: Did you ever have a pet?
    done:
      - We had a collie called Fly.
      - A budgie. He could say his own address.
      - Always cats. The last one lived to be twenty.
      - My dad kept ferrets and one of them was mine.
      - Yes, a tortoise that kept escaping.
    not_done:
      - Oh yes.
      - Did you?
      - I must ring the chemist.
      - Wait a minute, it'll come to me.
      - They're digging the road up outside.
  - success: The resident has done their leg exercises.
    question: Have you done your leg exercises?
    done:
      - Yes, ten on each side.
      - I did them after breakfast.
      - All finished.
      - Done and dusted.
      - I have, and I didn't enjoy it.
    not_done:
      - I'm just about to.
      - I haven't had a chance.
      - Yes, yes, in a bit.
      - I forgot all about them.
      - The physio is a nice young man.
  - success: The resident has said how their mood is.
    question: How are your spirits today?
    done:
      - A bit low, to be honest.
      - Mustn't grumble.
      - I'm fed up with my own company.
      - Full of beans.
      - I had a little cry earlier.
    not_done:
      - What day is it?
      - Let's talk about something else.
      - The window cleaner's here.
      - Er.
      - Can you put the radio on?
  - success: The resident has said whether they need any shopping.
    question: Do you need anything from the shops?
    done:
      - Bread and some teabags.
      - No, Pauline went yesterday.
      - I'm nearly out of washing-up liquid.
      - I don't think so, thanks.
      - A few bananas would be nice.
    not_done:
      - I'd have to look in the cupboard.
      - Pardon?
      - It's snooker this afternoon.
      - I'm not sure.
      - My hearing aid is whistling.
  - success: The resident has said what they watched or listened to.
    question: What have you been watching or listening to?
    done:
      - That baking programme.
      - The Archers, same as always.
      - There was an old western on.
      - Only the news, and that was all bad.
      - The cricket.
    not_done:
      - Oh, this and that.
      - I forget.
      - My ankles have swollen up.
      - Are you still there?
      - Not now, love.

# Written by a language model. The last line that a step `says` answers it, and `means` is what
# should be recorded. A conversation names only the steps on its own branch.
format: 2
plan: loneliness
asks:
  begin: [good time]
  companionship: [companionship]
  left_out: [left out]
  isolated: [isolated]
  visit: [talk it over]
conversations:
  - begin: [Yes.]
    companionship: {says: [Often.], means: Often}
    left_out: {says: [Now and then.], means: Some of the time}
    isolated: {says: ["Most days, I'm afraid."], means: Often}
    visit: {says: [Yes please.], means: Yes}
    score: 8
  - begin: ["Yes, go ahead."]
    companionship: {says: [Hardly ever.], means: Hardly ever}
    left_out: {says: [Is that the post?, Never.], means: Hardly ever}
    isolated: {says: [Sometimes.], means: Some of the time}
    score: 4
  - begin: [No.]
  - begin: [It is.]
    companionship: {says: [Only at weekends.], means: Some of the time}
    left_out: {says: [Not very often.], means: Hardly ever}
    isolated: {says: ["Rarely, my son is round a lot."], means: Hardly ever}
    score: 4
  - begin: [Of course.]
    companionship: {says: [All the time since Bill died.], means: Often}
    left_out: {says: [I often do.], means: Often}
    isolated: {says: [Some of the time I suppose.], means: Some of the time}
    visit: {says: ["No, thank you."], means: No}
    score: 8

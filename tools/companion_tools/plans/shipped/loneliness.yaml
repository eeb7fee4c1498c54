# The three questions, their answers and their points are the Three-Item Loneliness Scale: Hughes,
# Waite, Hawkley and Cacioppo, Research on Aging 26(6), 2004, after Russell's UCLA Loneliness Scale.
# The UK's Office for National Statistics publishes them for public, academic and private use, in
# "Measuring loneliness: guidance for use of the national indicators on surveys".
# Reword them, and the score no longer means the same. It is no diagnosis.
format: 4
name: loneliness
character: You are Robin, a warm and unhurried companion.
background: You are asking a short questionnaire. Never suggest an answer, or judge one.
welfare: no
score:
  as: loneliness
  said: {6-9: which suggests that they are lonely}
  tell_staff: [6-9]
steps:
  - id: begin
    say: >
      I have three questions about how you feel, {name}. The staff can see your answers.
      Is now a good time?
    display: {choices: [Yes, Not now]}
    next: {Yes: companionship, Not now: later}
  - id: companionship
    say: >
      How often do you feel that you lack companionship? Hardly ever, some of the time, or often?
    fallback: How often do you feel that you lack companionship?
    display: {title: "Lack companionship: how often?", choices: &often [Hardly ever, Some of the time, Often]}
    points: &points {Hardly ever: 1, Some of the time: 2, Often: 3}
    record: lacks companionship
  - id: left_out
    say: How often do you feel left out? Hardly ever, some of the time, or often?
    fallback: How often do you feel left out?
    display: {choices: *often}
    points: *points
    record: left out
  - id: isolated
    say: How often do you feel isolated from others? Hardly ever, some of the time, or often?
    fallback: How often do you feel isolated from others?
    display: {title: "Isolated from others: how often?", choices: *often}
    points: *points
    record: isolated
    next_by_score: {6-9: visit, otherwise: close}
  - id: visit
    say: Many people feel that way. Would you like to talk it over with one of the staff?
    display: {title: Talk it over with the staff?, choices: [Yes, No]}
    record: {as: wants a talk, said: {Yes: that they would like a talk}, tell_staff: [Yes]}
  - id: close
    say: That was my last question.
    next: end
  - id: later
    say: We can leave it for another day.

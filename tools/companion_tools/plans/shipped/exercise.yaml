# Gentle movements in a chair. Ask whoever looks after the resident's health before you schedule it.
format: 4
name: exercise
character: You are Robin, a cheerful and unhurried companion.
background: You are leading gentle exercises in a chair. Never urge them on, or add an exercise.
welfare: no
steps:
  - id: ready
    say: >
      It is time for some gentle exercises, {name}. You need a firm chair that has no wheels.
      Are you sitting down, and well enough to begin?
    display: {title: Ready to exercise?, choices: [Yes, Not today]}
    record: exercise
    next: {Yes: shoulders, Not today: later}
  - id: shoulders
    say: >
      Go at your own pace, and tell me if anything hurts. Sit up tall, and slowly roll your
      shoulders backwards. Keep going until I speak again.
    wait: 15
    display: {title: Roll your shoulders, choices: &while [Next, It hurts]}
    next: &unless_it_hurts {It hurts: pain}
  - id: heels
    say: Now rest your feet flat. Lift both heels, and put them down again, nice and slowly.
    wait: 15
    display: {title: Lift your heels, choices: *while}
    next: *unless_it_hurts
  - id: march
    say: Hold the sides of your chair. Lift one knee a little, and then the other, like a slow march.
    wait: 20
    display: {title: March in your chair, choices: *while}
    next: *unless_it_hurts
  - id: breathe
    say: And stop. Rest your hands in your lap, and take three easy breaths.
    wait: 10
    display: {title: Rest and breathe, choices: *while}
    next: *unless_it_hurts
  - id: effort
    say: How hard was that, from 0 for no effort to 10 for very hard?
    display: {title: "How hard, from 0 to 10?"}
    answer: 0-10
    record: {as: effort, tell_staff: [8-10]}
  - id: close
    say: Well done. Sit for a minute before you stand up.
    next: end
  - id: pain
    say: Please stop, and sit still for a moment. Has the pain gone?
    display: {choices: [Yes, No]}
    record:
      as: pain in exercise
      said:
        Yes: that an exercise hurt and the pain had gone
        No: that an exercise hurt and still did
        Unclear: that an exercise hurt, then gave no clear answer
      tell_staff: [Yes, No, Unclear]
  - id: rest
    say: That is enough for today. Have a rest, and call me if you need help.
    next: end
  - id: later
    say: We can leave it for another day.

name: reminiscing
character: You are Robin, a curious and patient companion who loves a story.
background: >
  This is a quiet talk about the old days. Never correct or test their memory.
  If a memory is sad, be gentle.
welfare: no
steps:
  - id: home
    instructions: Ask where they grew up.
    fallback: Where did you grow up?
    success: The resident has said where they grew up.
    display: {title: Where did you grow up?}
    max_turns: 4
  - id: games
    instructions: Ask what games they played as a child.
    fallback: What games did you play as a child?
    success: The resident has described a game or pastime from their childhood.
    display: {title: What games did you play?}
    max_turns: 4
  - id: work
    instructions: Ask what their first job was.
    fallback: What was your first job?
    success: The resident has said what work they did.
    display: {title: What was your first job?}
    max_turns: 4
  - id: music
    instructions: Ask what music they loved when they were young.
    fallback: What music did you love when you were young?
    success: The resident has named a song, a singer or a kind of music.
    display: {title: What music did you love?}
    max_turns: 4

# yaml-language-server: $schema=rig.schema.json
#
# One seat with a g.tec Unicorn. Its stream was only imitated: no such amplifier was tried.
# Its app sends no labels, and its samples come in bursts. It has no electrode at the eyes, so
# there is no blink test and no control for eye movements. `cyborg streams` prints your stream's
# name and rate, and checks its unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: Unicorn  # as you typed it in its app
      rate_hz: 250
      cap: custom
      channels: {
        Fz: Ch1, C3: Ch2, Cz: Ch3, C4: Ch4, Pz: Ch5, PO7: Ch6, Oz: Ch7, PO8: Ch8,
      }
      earlobes: []
      reference: M2  # a mastoid
      eyes: none
      range_mv: 750

# yaml-language-server: $schema=rig.schema.json
#
# One seat with an ANT Neuro eego. Its stream was only imitated: no such amplifier was tried.
# Its app numbers the channels. The sites below are those of a 32-channel waveguard cap; compare
# them with your cap's sheet. `cyborg streams` prints your stream's name and rate, and checks its
# unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: eegoSports 000325  # ends in the serial number
      rate_hz: 500
      cap: custom
      channels: {
        Fp1: Ch0, Fpz: Ch1, Fp2: Ch2, F7: Ch3, F3: Ch4, Fz: Ch5, F4: Ch6, F8: Ch7, FC5: Ch8,
        FC1: Ch9, FC2: Ch10, FC6: Ch11, T7: Ch13, C3: Ch14, Cz: Ch15, C4: Ch16, T8: Ch17,
        CP5: Ch19, CP1: Ch20, CP2: Ch21, CP6: Ch22, P7: Ch23, P3: Ch24, Pz: Ch25, P4: Ch26,
        P8: Ch27, POz: Ch28, O1: Ch29, Oz: Ch30, O2: Ch31,
      }
      earlobes: []  # or the mastoids, [Ch12, Ch18], if you gel them
      reference: CPz
      unit: volts  # though the stream says microvolts
      range_mv: 1000  # as set in its app

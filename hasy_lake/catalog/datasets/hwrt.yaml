title: HWRT, drawn as images
summary: >-
  The pen recordings behind HASY, with HWRT's own train and test split, drawn by the method that made HASY's images.
size: 32
ink: dark
labels: symbols
complete: [hwrt]
departures:
  - The strokes are drawn. About 1.4% of the images differ from HASY's by a few pixels.
  - Writers are renumbered, user 16925 (all of Detexify) is given as unknown, and `user_agent` is left out.

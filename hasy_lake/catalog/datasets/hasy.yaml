title: HASYv2
summary: >-
  Handwritten mathematical symbols, letters and digits, named by their LaTeX commands. The images, labels and ten
  cross-validation folds are those of Martin Thoma's release. Report the mean, minimum and maximum accuracy over
  the ten folds.
size: 32
ink: dark
labels: symbols
folds: 10
complete: [hasy]
departures:
  - The images are stored as gray PNG. The release has the same black and white pixels as RGB.
  - Writers are renumbered, and user 16925, who stands for all of Detexify, is given as unknown.

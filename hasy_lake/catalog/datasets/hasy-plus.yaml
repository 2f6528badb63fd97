title: HASY-plus
summary: >-
  HASY, and Detexify's recordings of the LaTeX commands that HASY lacks, drawn by the same method. HASY's rows keep
  their ids, pixels, label numbers and folds, and the new rows are dealt into the ten folds. A new class has far fewer
  rows than one of HASY's, so report balanced accuracy beside accuracy.
size: 32
ink: dark
labels: symbols
folds: 10
only_with: detexify
new_classes_only: [detexify]
complete: [hasy, detexify]
departures:
  - Detexify's recordings of HASY's own symbols are left out, since HASY may hold them already.
  - A command that two packages define is one class.
  - Writers are renumbered, and user 16925, who stands for all of Detexify, is given as unknown.

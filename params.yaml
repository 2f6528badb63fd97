lake: lake

# For sources without an official split.
split:
  seed: 0
  test_share: 0.2

# `{}` downloads a source of the catalogue. `{path: FILE}` reads your own copy of it.
sources:
  hasy: {}
  mnist: {}
  kannada: {}
  urdu: {}

datasets:
  hasy: {sources: [hasy]}
  mnist: {sources: [mnist]}
  mnist-mix: {sources: [mnist, kannada, urdu]}

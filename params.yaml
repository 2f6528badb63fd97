lake: lake

# For sources without an official split.
split:
  seed: 0
  test_share: 0.2

# `{}` downloads a source of the catalogue (`hasy-lake sources`). `{path: FILE}` reads your own copy of it.
sources:
  hasy: {}
  hwrt: {}
  mnist: {}
  ardis: {}
  cmaterdb-arabic: {}
  cmaterdb-bangla: {}
  cmaterdb-devanagari: {}
  cmaterdb-telugu: {}
  emnist: {}
  hoda: {}
  kannada: {}
  madbase: {}
  tibetan: {}
  urdu: {}
  # These two cannot be downloaded. Once you have one, add it here and to mnist-mix.
  # banglalekha: {path: BanglaLekha-Isolated.zip}
  # isi-bangla: {path: isi-bangla.zip}
  # For the dataset `hasy-plus: {sources: [hasy, detexify]}`, and for `crohme: {sources: [crohme]}`:
  # detexify: {}
  # crohme: {path: CROHME.zip}
  # Three more languages, to add at the end of mnist-mix:
  # thai-digits: {}
  # chinese-mnist: {path: chinese-mnist.zip}
  # gujarati-digits: {path: Dataset}

datasets:
  hasy: {sources: [hasy]}
  hwrt: {sources: [hwrt]}
  mnist: {sources: [mnist]}
  mnist-mix:
    sources: [ardis, cmaterdb-arabic, cmaterdb-bangla, cmaterdb-devanagari, cmaterdb-telugu,
              emnist, hoda, kannada, madbase, tibetan, urdu]

# Each entry is one more stage of `dvc repro`. The keys are the flags of `hasy-lake train` and `hasy-lake embed`.
# train:
#   hasy: {dataset: hasy, model: default, fold: 1}
# embed:
#   urdu: {dataset: mnist-mix, source: urdu}

lake: lake

split:
  seed: 0

sources:
  digits:
    path: data/digits.zip
    format: images
    ink: light
    language: English
    title: Optical Recognition of Handwritten Digits, as shipped with scikit-learn
    credit: E. Alpaydin and C. Kaynak
    license: CC-BY-4.0
  synthetic-symbols:
    path: data/synthetic-symbols.tar.bz2
    format: hasy
    title: Synthetic symbols, drawn by a program and not by people
    license: CC0-1.0

datasets:
  digits: {sources: [digits]}
  synthetic-symbols: {sources: [synthetic-symbols], size: 32, ink: dark, labels: symbols, folds: 10}

train:
  digits: {dataset: digits, model: default, epochs: 6}

embed:
  digits: {dataset: digits, perplexity: 30}

about:
  title: TibetanMNIST
  language: Tibetan
  credit: The TibetanMNIST team at Minzu University of China
  date: 2018
  citation: TibetanMNIST, Tibetan handwritten numerals. Minzu University of China. 2018.
  homepage: https://github.com/bat67/TibetanMNIST
  terms:
    summary: Its makers ask for attribution. The mirror that it is taken from says CC BY-NC-SA 4.0.
    license: cc-by-nc-sa-4.0
    redistribution: non-commercial
  flaws:
    - One file is named just 6.jpg. It counts as a 6.
rows: 17768
downloads:
  - url: https://github.com/bat67/TibetanMNIST/archive/71789520fb9ea2b6c66aec40d3087b9d819158ad.zip
layouts:
  - format: images
    ink: light
    only: '(^|/)(\d_\d+_[^/]+|6)\.jpe?g$'
    labels: {pattern: '^(?P<label>\d)'}
  - format: arrays
    ink: light
    sets:
      all: {images: TibetanMNIST.npz/image.npy, labels: TibetanMNIST.npz/label.npy}
mnist_mix_file: Tibetan_train_test.npz
unconfirmed:
  - GitHub's archive of a commit has no stable checksum. The npz's layout comes from documentation.

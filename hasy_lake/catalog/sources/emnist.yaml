about:
  title: EMNIST Digits
  language: English
  credit: Gregory Cohen, Saeed Afshar, Jonathan Tapson and André van Schaik, from NIST's Special Database 19
  date: 2017
  citation: "G. Cohen, S. Afshar, J. Tapson and A. van Schaik. EMNIST: an extension of MNIST to handwritten letters. 2017."
  flaws:
    - It comes from the same NIST forms as MNIST, so a model trained on MNIST has seen some of its writers.
rows: {train: 240000, test: 40000}
downloads:
  - url: https://biometrics.nist.gov/cs_links/EMNIST/gzip.zip
    sha256: fb9bb67e33772a9cc0b895e4ecf36d2cf35be8b709693c3564cea2a019fcda8e
layouts:
  - format: idx
    ink: light
    transposed: true
    optional_sets: true
    sets:
      train: {images: emnist-digits-train-images-idx3-ubyte, labels: emnist-digits-train-labels-idx1-ubyte}
      test: {images: emnist-digits-test-images-idx3-ubyte, labels: emnist-digits-test-labels-idx1-ubyte}
mnist_mix_file: EMNIST_train_test.npz
unconfirmed:
  - The checksum comes from documentation. The MNIST-MIX author's file is assumed to be upright.

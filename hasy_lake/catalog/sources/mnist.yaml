about:
  title: MNIST
  language: English
  credit: Yann LeCun, Corinna Cortes and Christopher Burges, from NIST's Special Databases 1 and 3
  date: 1998
  citation: Y. LeCun, L. Bottou, Y. Bengio and P. Haffner. Gradient-based learning applied to document recognition.
    Proceedings of the IEEE 86(11), 1998.
  terms:
    summary: CC BY-SA 3.0, according to third parties.
    license: cc-by-sa-3.0
    redistribution: permitted
rows: {train: 60000, test: 10000}
downloads:
  - url: https://storage.googleapis.com/cvdf-datasets/mnist/train-images-idx3-ubyte.gz
    mirrors: [https://ossci-datasets.s3.amazonaws.com/mnist/train-images-idx3-ubyte.gz]
    sha256: 440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609
  - url: https://storage.googleapis.com/cvdf-datasets/mnist/train-labels-idx1-ubyte.gz
    mirrors: [https://ossci-datasets.s3.amazonaws.com/mnist/train-labels-idx1-ubyte.gz]
    sha256: 3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c
  - url: https://storage.googleapis.com/cvdf-datasets/mnist/t10k-images-idx3-ubyte.gz
    mirrors: [https://ossci-datasets.s3.amazonaws.com/mnist/t10k-images-idx3-ubyte.gz]
    sha256: 8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6
  - url: https://storage.googleapis.com/cvdf-datasets/mnist/t10k-labels-idx1-ubyte.gz
    mirrors: [https://ossci-datasets.s3.amazonaws.com/mnist/t10k-labels-idx1-ubyte.gz]
    sha256: f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6
layouts:
  - format: idx
    ink: light
    optional_sets: true
    sets:  # Some unpackers turn the second hyphen into a dot.
      train: {images: "train-images?idx3-ubyte", labels: "train-labels?idx1-ubyte"}
      test: {images: "t10k-images?idx3-ubyte", labels: "t10k-labels?idx1-ubyte"}
# `writers: PATH` adds each row's writer, from the label files of github.com/facebookresearch/qmnist.
unconfirmed:
  - The checksums come from documentation.

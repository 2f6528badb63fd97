about:
  title: Kannada-MNIST with Dig-MNIST
  language: Kannada
  credit: Vinay Uday Prabhu
  date: 2019
  citation: "Vinay Uday Prabhu. Kannada-MNIST: A new handwritten digits dataset for the Kannada language. 2019.
    arXiv:1908.01242"
  homepage: https://github.com/vinayprabhu/Kannada_MNIST
  flaws:
    - Half of the test split is Dig-MNIST, written by people who do not use the script, and is much harder.
rows: {train: 60000, test: 20240}
downloads:
  - url: https://raw.githubusercontent.com/vinayprabhu/Kannada_MNIST/f8390ece0c6990551e6f35189ccc42757bb29c43/data/output_tensors/MNIST_format/X_kannada_MNIST_train-idx3-ubyte.gz
  - url: https://raw.githubusercontent.com/vinayprabhu/Kannada_MNIST/f8390ece0c6990551e6f35189ccc42757bb29c43/data/output_tensors/MNIST_format/y_kannada_MNIST_train-idx1-ubyte.gz
    sha256: ef11e1d3e378fefbe78d4c9913dc9617c83fc5f9240b090121fcc335b5642201
  - url: https://raw.githubusercontent.com/vinayprabhu/Kannada_MNIST/f8390ece0c6990551e6f35189ccc42757bb29c43/data/output_tensors/MNIST_format/X_kannada_MNIST_test-idx3-ubyte.gz
    sha256: 4628f3fa7b1d32137449dd356be4601da0c28c420b79f1b745a5134504ca35ca
  - url: https://raw.githubusercontent.com/vinayprabhu/Kannada_MNIST/f8390ece0c6990551e6f35189ccc42757bb29c43/data/output_tensors/MNIST_format/y_kannada_MNIST_test-idx1-ubyte.gz
    sha256: 645db5902d290681c9e5b452428e24636963a50a3036c2201240351b88786272
  - url: https://raw.githubusercontent.com/vinayprabhu/Kannada_MNIST/f8390ece0c6990551e6f35189ccc42757bb29c43/data/output_tensors/MNIST_format/X_dig_MNIST-idx3-ubyte.gz
    sha256: abda37c59d3d65ef89505860c18e7b7f7e80bfb2ba361ec1df68949e0c630aaa
  - url: https://raw.githubusercontent.com/vinayprabhu/Kannada_MNIST/f8390ece0c6990551e6f35189ccc42757bb29c43/data/output_tensors/MNIST_format/y_dig_MNIST-idx1-ubyte.gz
    sha256: 321fa413dc0f4bc4342da1f3418c656cd346f91d6d479ea67b1a107e920b907b
layouts:
  - format: idx
    ink: light
    optional_sets: true
    sets:
      train: {images: X_kannada_MNIST_train-idx3-ubyte, labels: y_kannada_MNIST_train-idx1-ubyte}
      test: {images: X_kannada_MNIST_test-idx3-ubyte, labels: y_kannada_MNIST_test-idx1-ubyte}
      dig: {images: X_dig_MNIST-idx3-ubyte, labels: y_dig_MNIST-idx1-ubyte, split: test}
mnist_mix_file: Kannada_train_test.npz
unconfirmed:
  - The training images have no known checksum.

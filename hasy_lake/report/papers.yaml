# The scores that the papers report, in percent.

# Thoma (2017), The HASYv2 dataset. The mean accuracy of ten folds, then the lowest and the highest.
hasy:
  tf-cnn: [81.0, 80.6, 81.5]
  4-layer: [80.5, 79.2, 80.7]
  3-layer: [78.4, 77.6, 79.0]
  2-layer: [73.8, 72.9, 74.3]
  random-forest: [62.4, 62.1, 62.8]
  mlp: [62.2, 61.7, 62.9]
  lda: [46.8, 46.3, 47.7]
  knn-3: [28.4, 27.4, 29.1]
  knn-5: [27.4, 26.9, 28.3]
  qda: [25.4, 24.9, 26.2]
  tree: [11.0, 10.4, 11.6]
  naive-bayes: [8.3, 7.9, 8.7]
  adaboost: [3.3, 2.1, 3.9]

# Jiang (2020), MNIST-MIX, Table 2. A frozen LeNet's accuracy, weighted F1 and balanced accuracy.
mnist-mix:
  ardis: [98.20, 98.20, 98.20]
  banglalekha: [94.86, 94.84, 94.86]
  cmaterdb-bangla: [95.50, 95.50, 95.50]
  cmaterdb-devanagari: [97.00, 97.00, 97.00]
  cmaterdb-arabic: [95.17, 95.14, 95.17]
  cmaterdb-telugu: [97.83, 97.83, 97.83]
  emnist: [99.50, 99.50, 99.50]
  hoda: [98.18, 98.18, 98.18]
  isi-bangla: [97.05, 97.04, 97.05]
  kannada: [85.70, 85.62, 85.70]
  madbase: [98.93, 98.93, 98.93]
  tibetan: [98.28, 98.28, 98.31]
  urdu: [97.31, 97.31, 97.27]
  default: [90.22, 89.10, 66.61]

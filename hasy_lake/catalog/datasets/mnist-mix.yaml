title: MNIST-MIX
summary: >-
  Handwritten digits of many languages in MNIST's format, rebuilt from their makers' files by the recipe of Weiwei
  Jiang's paper. The languages differ greatly in size, so report balanced accuracy beside accuracy.
citation: "Weiwei Jiang. MNIST-MIX: A Multi-language Handwritten Digit Recognition Dataset.
  IOP SciNotes 1(2):025002, 2020."
homepage: https://github.com/jwwthu/MNIST-MIX
date: 2020
labels: language-digit
languages: [Arabic, Bangla, Devanagari, English, Farsi, Kannada, Swedish, Telugu, Tibetan, Urdu]
further_languages: [Thai, Chinese, Gujarati]
complete: [ardis, banglalekha, cmaterdb-arabic, cmaterdb-bangla, cmaterdb-devanagari, cmaterdb-telugu, emnist, hoda,
           isi-bangla, kannada, madbase, tibetan, urdu]
mnist_mix_file: MNIST_MIX_train_test.npz
departures:
  - The seed of the author's 80:20 splits is unpublished. A split drawn here has the paper's counts and other members.
  - The paper does not mention inverting dark ink. The author's files are light on black, and are followed here.
source_departures:
  cmaterdb-devanagari: The author's Devanagari file was resized by nearest neighbour. The paper's bilinear is used here.
  cmaterdb-telugu: The author's Telugu file was resized by nearest neighbour. The paper's bilinear is used here.
  tibetan: TibetanMNIST is resized from its 350 x 350 JPEGs where those are given. The paper started from 32 x 32.

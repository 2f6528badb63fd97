# The works that the catalogue's citations name, as BibTeX fields. Each holds what its citation says, and no more.
# A work stands for any citation that has its `title` between two full stops.
ali2020urdu:
  author: Ali, H. and Ullah, A. and Iqbal, T. and Khattak, S.
  title: Pioneer dataset and automatic recognition of Urdu handwritten characters using a deep autoencoder and
    convolutional neural network
  year: 2020
  doi: 10.1007/s42452-019-1914-1
abdleazeem2008madbase:
  author: Abdleazeem, S. and El-Sherif, E.
  title: Arabic handwritten digit recognition
  year: 2008
  doi: 10.1007/s10032-008-0073-5
bhattacharya2009isi:
  author: Bhattacharya, U. and Chaudhuri, B. B.
  title: Handwritten numeral databases of Indian scripts and multistage recognition of mixed numerals
  year: 2009
biswas2017banglalekha:
  author: Biswas, M. and others
  title: "BanglaLekha-Isolated: A multi-purpose comprehensive dataset of handwritten Bangla isolated characters"
  year: 2017
  doi: 10.1016/j.dib.2017.03.035
cohen2017emnist:
  author: Cohen, G. and Afshar, S. and Tapson, J. and van Schaik, A.
  title: "EMNIST: an extension of MNIST to handwritten letters"
  year: 2017
jiang2020mnistmix:
  author: Jiang, Weiwei
  title: "MNIST-MIX: A Multi-language Handwritten Digit Recognition Dataset"
  journal: IOP SciNotes
  volume: 1
  number: 2
  pages: "025002"
  year: 2020
khosravi2007hoda:
  author: Khosravi, H. and Kabir, E.
  title: Introducing a very large dataset of handwritten Farsi digits and a study on their varieties
  year: 2007
  doi: 10.1016/j.patrec.2006.12.022
kusetogullari2019ardis:
  author: Kusetogullari, H. and Yavariabdi, A. and Cheddad, A. and Grahn, H. and Hall, J.
  title: "ARDIS: a Swedish historical handwritten digit dataset"
  year: 2019
  doi: 10.1007/s00521-019-04163-3
lecun1998mnist:
  author: LeCun, Y. and Bottou, L. and Bengio, Y. and Haffner, P.
  title: Gradient-based learning applied to document recognition
  journal: Proceedings of the IEEE
  volume: 86
  number: 11
  year: 1998
mouchere2014crohme:
  author: Mouchère, H. and Viard-Gaudin, C. and Zanibbi, R. and Garain, U.
  title: ICFHR 2014 competition on recognition of on-line handwritten mathematical expressions (CROHME 2014)
  year: 2014
nazarpour2017chinese:
  author: Nazarpour, K. and Chen, M.
  title: Handwritten Chinese Numbers
  howpublished: Newcastle University
  year: 2017
prabhu2019kannada:
  author: Prabhu, Vinay Uday
  title: "Kannada-MNIST: A new handwritten digits dataset for the Kannada language"
  year: 2019
  eprint: "1908.01242"
  archiveprefix: arXiv
thoma2015hwrt:
  author: Thoma, Martin
  title: HWRT database of handwritten symbols
  year: 2015
  doi: 10.5281/zenodo.50022
thoma2017hasy:
  author: Thoma, Martin
  title: The HASYv2 dataset
  year: 2017
  eprint: "1701.08380"
  archiveprefix: arXiv
  doi: 10.5281/zenodo.259444

# LaTeX commands by the package that defines them, without their backslash, each with its character if Unicode has one.
# `latex` needs no package. Single characters and alphabets such as \mathcal follow rules, in symbols.py.
latex: >-
  #=# $=$ %=% &=& _=_ aa=å AA=Å ae=æ AE=Æ aleph=ℵ alpha=α amalg=⨿ angle=∠ approx=≈ ast=∗ asymp=≍ backslash=\ beta=β
  bigcap=⋂ bigcirc=○ bigcup=⋃ bigodot=⨀ bigoplus=⨁ bigotimes=⨂ bigsqcup=⨆ bigtriangledown=▽ bigtriangleup=△ biguplus=⨄
  bigvee=⋁ bigwedge=⋀ bot=⊥ bowtie=⋈ bullet=∙ cap=∩ cdot=⋅ cdotp=· cdots=⋯ chi=χ circ=∘ clubsuit=♣ colon=: cong=≅
  coprod=∐ copyright=© cup=∪ dag=† dagger=† dashv=⊣ ddag=‡ ddagger=‡ ddots=⋱ delta=δ Delta=Δ dh=ð DH=Ð diamond=⋄
  diamondsuit=♢ div=÷ dj=đ DJ=Đ doteq=≐ dots=… downarrow=↓ Downarrow=⇓ ell=ℓ emptyset=∅ epsilon=ϵ equiv=≡ eta=η
  exists=∃ flat=♭ forall=∀ frown=⌢ gamma=γ Gamma=Γ geq=≥ guillemotleft=« guillemotright=» guilsinglleft=‹
  guilsinglright=› hbar=ℏ heartsuit=♡ hookleftarrow=↩ hookrightarrow=↪ Im=ℑ imath=ı in=∈ infty=∞ int=∫ iota=ι jmath=ȷ
  kappa=κ L=Ł l=ł lambda=λ Lambda=Λ langle=⟨ lceil=⌈ ldotp=. ldots=… leftarrow=← Leftarrow=⇐ leftharpoondown=↽
  leftharpoonup=↼ leftrightarrow=↔ Leftrightarrow=⇔ leq=≤ lfloor=⌊ longleftarrow=⟵ Longleftarrow=⟸
  longleftrightarrow=⟷ Longleftrightarrow=⟺ longmapsto=⟼ longrightarrow=⟶ Longrightarrow=⟹ mapsto=↦ mathdollar=$
  mathellipsis=… mathparagraph=¶ mathsection=§ mathsterling=£ mathunderscore=_ mid=∣ models=⊧ mp=∓ mu=μ nabla=∇
  natural=♮ nearrow=↗ neg=¬ ng=ŋ NG=Ŋ ni=∋ not\approx=≉ not\equiv=≢ not\sim=≁ not\simeq=≄ notin=∉ nu=ν nwarrow=↖ O=Ø
  o=ø odot=⊙ oe=œ OE=Œ oint=∮ omega=ω Omega=Ω ominus=⊖ oplus=⊕ oslash=⊘ otimes=⊗ P=¶ parallel=∥ partial=∂ perp=⟂ Phi=Φ
  phi=ϕ pi=π Pi=Π pm=± pounds=£ prec=≺ preceq=⪯ prime=′ prod=∏ propto=∝ psi=ψ Psi=Ψ quotedblbase=„ quotesinglbase=‚
  rangle=⟩ rceil=⌉ Re=ℜ rfloor=⌋ rho=ρ rightarrow=→ Rightarrow=⇒ rightharpoondown=⇁ rightharpoonup=⇀
  rightleftharpoons=⇌ S=§ searrow=↘ setminus=∖ sharp=♯ sigma=σ Sigma=Σ sim=∼ simeq=≃ smile=⌣ spadesuit=♠ sqcap=⊓
  sqcup=⊔ sqrt{}=√ sqsubseteq=⊑ sqsupseteq=⊒ ss=ß SS=ẞ star=⋆ subset=⊂ subseteq=⊆ succ=≻ succeq=⪰ sum=∑ supset=⊃
  supseteq=⊇ surd=√ swarrow=↙ tau=τ textasciicircum=^ textasciitilde=~ textasteriskcentered=∗ textbackslash=\
  textbar=| textbraceleft={ textbraceright=} textbullet=• textcopyright=© textdagger=† textdaggerdbl=‡ textdollar=$
  textellipsis=… textemdash=— textendash=– textexclamdown=¡ textgreater=> textless=< textordfeminine=ª
  textordmasculine=º textparagraph=¶ textperiodcentered=· textquestiondown=¿ textquotedbl=" textquotedblleft=“
  textquotedblright=” textquoteleft=‘ textquoteright=’ textregistered=® textsection=§ textsterling=£ texttrademark=™
  textunderscore=_ textvisiblespace=␣ th=þ TH=Þ theta=θ Theta=Θ times=× top=⊤ triangle=△ triangleleft=◁
  triangleright=▷ uparrow=↑ Uparrow=⇑ updownarrow=↕ Updownarrow=⇕ uplus=⊎ upsilon=υ Upsilon=Υ varepsilon=ε varphi=φ
  varpi=ϖ varrho=ϱ varsigma=ς vartheta=ϑ vdash=⊢ vdots=⋮ vee=∨ wedge=∧ wp=℘ wr=≀ xi=ξ Xi=Ξ zeta=ζ {={ |=‖ }=}
amsmath: >-
  dotsb=⋯ dotsc=… dotsi=⋯ dotsm=⋯ dotso=… idotsint iiiint=⨌ iiint=∭ iint=∬
amssymb: >-
  approxeq=≊ backepsilon=϶ backprime=‵ backsim=∽ backsimeq=⋍ barwedge=⊼ Bbbk=𝕜 because=∵ between=≬ bigstar=★
  blacklozenge=⧫ blacksquare=■ blacktriangle=▴ blacktriangledown=▾ blacktriangleleft=◀ blacktriangleright=▶ boxdot=⊡
  boxminus=⊟ boxplus=⊞ boxtimes=⊠ Bumpeq=≎ bumpeq=≏ Cap=⋒ centerdot=⬝ checkmark=✓ circeq=≗ circlearrowleft=↺
  circlearrowright=↻ circledast=⊛ circledcirc=⊚ circleddash=⊝ circledR=® circledS=Ⓢ complement=∁ Cup=⋓ curlyeqprec=⋞
  curlyeqsucc=⋟ curlyvee=⋎ curlywedge=⋏ curvearrowleft=↶ curvearrowright=↷ dashleftarrow=⤎ dashrightarrow=⤏ diagdown=╲
  diagup=╱ Diamond=◇ digamma=ϝ divideontimes=⋇ doteqdot=≑ dotplus=∔ doublebarwedge=⌆ downdownarrows=⇊
  downharpoonleft=⇃ downharpoonright=⇂ eqcirc=≖ eqslantgtr=⪖ eqslantless=⪕ eth=ð fallingdotseq=≒ Finv=Ⅎ Game=⅁ geqq=≧
  geqslant=⩾ gg=≫ ggg=⋙ gnapprox=⪊ gneq=⪈ gneqq=≩ gnsim=⋧ gtrapprox=⪆ gtrdot=⋗ gtreqless=⋛ gtreqqless=⪌ gtrless=≷
  gtrsim=≳ gvertneqq=≩ hslash=ℏ intercal=⊺ leftarrowtail=↢ leftleftarrows=⇇ leftrightarrows=⇆ leftrightharpoons=⇋
  leftrightsquigarrow=↭ leftthreetimes=⋋ leqq=≦ leqslant=⩽ lessapprox=⪅ lessdot=⋖ lesseqgtr=⋚ lesseqqgtr=⪋ lessgtr=≶
  lesssim=≲ ll=≪ llcorner=⌞ Lleftarrow=⇚ lll=⋘ lnapprox=⪉ lneq=⪇ lneqq=≨ lnsim=⋦ looparrowleft=↫ looparrowright=↬
  lozenge=◊ lrcorner=⌟ Lsh=↰ ltimes=⋉ lvertneqq=≨ maltese=✠ measuredangle=∡ mho=℧ multimap=⊸ ncong=≇ neq=≠ nexists=∄
  ngeq=≱ ngeqq ngeqslant ngtr=≯ nleftarrow=↚ nLeftarrow=⇍ nleftrightarrow=↮ nLeftrightarrow=⇎ nleq=≰ nleqq nleqslant
  nless=≮ nmid=∤ nparallel=∦ nprec=⊀ npreceq=⋠ nrightarrow=↛ nRightarrow=⇏ nshortmid=∤ nshortparallel=∦ nsim=≁
  nsubseteq=⊈ nsucc=⊁ nsucceq=⋡ nsupseteq=⊉ nsupseteqq ntriangleleft=⋪ ntrianglelefteq=⋬ ntriangleright=⋫
  ntrianglerighteq=⋭ nvdash=⊬ nvDash=⊭ nVDash=⊯ pitchfork=⋔ precapprox=⪷ preccurlyeq=≼ precnapprox=⪹ precnsim=⋨
  precsim=≾ rightarrowtail=↣ rightleftarrows=⇄ rightrightarrows=⇉ rightsquigarrow=⇝ rightthreetimes=⋌ risingdotseq=≓
  Rrightarrow=⇛ Rsh=↱ rtimes=⋊ shortmid=∣ shortparallel=∥ smallfrown=⌢ smallsetminus=∖ smallsmile=⌣ sphericalangle=∢
  sqsubset=⊏ sqsupset=⊐ square=□ Subset=⋐ subseteqq=⫅ subsetneq=⊊ subsetneqq=⫋ succapprox=⪸ succcurlyeq=≽
  succnapprox=⪺ succnsim=⋩ succsim=≿ Supset=⋑ supseteqq=⫆ supsetneq=⊋ supsetneqq=⫌ therefore=∴ thickapprox=≈
  thicksim=∼ triangledown=▿ trianglelefteq=⊴ triangleq=≜ trianglerighteq=⊵ twoheadleftarrow=↞ twoheadrightarrow=↠
  ulcorner=⌜ upharpoonleft=↿ upharpoonright=↾ upuparrows=⇈ urcorner=⌝ varkappa=ϰ varnothing=∅ varpropto=∝
  varsubsetneq=⊊ varsubsetneqq=⫋ varsupsetneq=⊋ varsupsetneqq=⫌ vartriangle=▵ vartriangleleft=⊲ vartriangleright=⊳
  vDash=⊨ Vdash=⊩ veebar=⊻ Vvdash=⊪
cmll: >-
  parr=⅋ with=&
esint: >-
  dotsint fint=⨏ landdownint landupint oiint=∯ ointclockwise=∲ ointctrclockwise=∳ sqiint sqint=⨖ varoiint=∯
  varointclockwise=∲ varointctrclockwise=∳
gensymb: >-
  celsius=℃ degree=° ohm=Ω
latexsym: >-
  leadsto=↝
marvosym: >-
  Ankh=☥ Aquarius=♒ Aries=♈ Bat Cancer=♋ Capricorn=♑ Celtcross CircledA Cross Denarius=₰ Earth=♁ Ecommerce Email
  Emailct EUR=€ EURcr=€ EURdig=€ EURhv=€ EURtm=€ EyesDollar fax FAX Faxmachine Frowny=☹ Gemini=♊ Heart=♡ Jupiter=♃
  Leo=♌ Letter=✉ Libra=♎ Lightning Mars=♂ Mercury=☿ Mobilefone Moon=☽ Mundus MVAt=@ MVRightarrow Neptune=♆ Pfund=℔
  Pickup Pisces=♓ Pluto=♇ Sagittarius=♐ Saturn=♄ Scorpio=♏ Shilling Smiley=☺ Sun=☉ Taurus=♉ Telefon=☎ Uranus=♅ Venus=♀
  Virgo=♍ Yinyang=☯
mathdots: >-
  iddots=⋰
mathtools: >-
  colonapprox Colonapprox coloneq=≔ Coloneqq coloneqq=≔ colonsim Colonsim dblcolon=∷ Eqcolon eqcolon=≕ Eqqcolon
  eqqcolon=≕
skull: >-
  skull=☠
stmaryrd: >-
  bigsqcap=⨅ boxbar=◫ inplus lbag=⟅ Lbag=⟅ leftarrowtriangle=⇽ leftrightarroweq leftrightarrowtriangle=⇿ lightning=↯
  llbracket=⟦ llceil llfloor llparenthesis=⦇ longmapsfrom=⟻ Longmapsfrom=⟽ Longmapsto=⟾ mapsfrom=↤ Mapsfrom=⤆ Mapsto=⤇
  niplus nnearrow nnwarrow rbag=⟆ Rbag=⟆ rightarrowtriangle=⇾ rrbracket=⟧ rrceil rrfloor rrparenthesis=⦈
  shortdownarrow=↓ shortleftarrow=← shortrightarrow=→ shortuparrow=↑ ssearrow sswarrow
textcomp: >-
  textbaht=฿ textbardbl=‖ textbigcircle=◯ textblank=␢ textbrokenbar=¦ textcent=¢ textcentoldstyle=¢ textcircledP=℗
  textcolonmonetary=₡ textcopyleft textcurrency=¤ textdblhyphen=⹀ textdblhyphenchar textdegree=° textdiscount=⁒
  textdiv=÷ textdollaroldstyle=$ textdong=₫ textdownarrow=↓ textestimated=℮ texteuro=€ textflorin=ƒ
  textfractionsolidus=⁄ textguarani=₲ textinterrobang=‽ textinterrobangdown=⸘ textlangle=⟨ textlbrackdbl=⟦
  textleftarrow=← textlira=₤ textlnot=¬ textlquill=⁅ textminus=− textmusicalnote=♪ textnaira=₦ textnumero=№
  textonehalf=½ textonequarter=¼ textonesuperior=¹ textopenbullet=◦ textpertenthousand=‱ textperthousand=‰ textpeso=₱
  textpilcrow=¶ textpm=± textquotesingle=' textquotestraightbase textquotestraightdblbase textrangle=⟩ textrbrackdbl=⟧
  textrecipe=℞ textreferencemark=※ textrightarrow=→ textrquill=⁆ textservicemark=℠ textsurd=√ textthreequarters=¾
  textthreequartersemdash textthreesuperior=³ texttildelow=˷ texttimes=× texttwelveudash texttwosuperior=²
  textuparrow=↑ textwon=₩ textyen=¥
tipa: >-
  textbabygamma=ɤ textbarb textbarc textbard textbardotlessj=ɟ textbarg textbarglotstop=ʡ textbari=ɨ textbarl=ƚ
  textbaro=ɵ textbarrevglotstop=ʢ textbaru=ʉ textbeltl=ɬ textbeta=β textbullseye=ʘ textceltpal textchi=χ
  textcloseepsilon=ʚ textcloseomega=ɷ textcloserevepsilon=ɞ textcommatailz textcorner textcrb=ƀ textcrd=đ textcrg=ǥ
  textcrh=ħ textcrinvglotstop=ƾ textcrlambda=ƛ textcrtwo=ƻ textctc=ɕ textctd=ȡ textctdctzlig textctesh=ʆ textctj=ʝ
  textctn=ȵ textctt=ȶ textcttctclig=ʨ textctyogh=ʓ textctz=ʑ textdctzlig=ʥ textdoublebaresh textdoublebarpipe=ǂ
  textdoublebarslash textdoublepipe=ǁ textdoublevertline=‖ textdownstep=ꜜ textdyoghlig=ʤ textdzlig=ʣ textepsilon=ɛ
  textesh=ʃ textfishhookr=ɾ textg textgamma=ɣ textglobfall=↘ textglobrise=↗ textglotstop=ʔ texthalflength=ˑ
  texthardsign texthooktop texthtb=ɓ texthtbardotlessj=ʄ texthtc=ƈ texthtd=ɗ texthtg=ɠ texthth=ɦ texththeng=ɧ
  texthtk=ƙ texthtp=ƥ texthtq=ʠ texthtrtaild texthtscg=ʛ texthtt=ƭ texthvlig=ƕ textinvglotstop=ʖ textinvscr=ʁ
  textiota=ɩ textlambda=λ textlengthmark=ː textlhookt=ƫ textlhtlongi textlhtlongy textlonglegr=ɼ textlptr textltailm=ɱ
  textltailn=ɲ textltilde=ɫ textlyoghlig=ɮ textObardotlessj textOlyoghlig=ɮ textomega=ω textopencorner textopeno=ɔ
  textpalhook textphi=ɸ textpipe=ǀ textprimstress=ˈ textraiseglotstop=ˀ textraisevibyi textramshorns=ɤ
  textrevapostrophe textreve=ɘ textrevepsilon=ɜ textrevglotstop=ʕ textrevyogh=ƹ textrhookrevepsilon=ɝ textrhookschwa=ɚ
  textrhoticity=˞ textrptr textrtaild=ɖ textrtaill=ɭ textrtailn=ɳ textrtailr=ɽ textrtails=ʂ textrtailt=ʈ textrtailz=ʐ
  textrthook textsca=ᴀ textscb=ʙ textsce=ᴇ textscg=ɢ textsch=ʜ textschwa=ə textsci=ɪ textscj=ᴊ textscl=ʟ textscn=ɴ
  textscoelig=ɶ textscomega textscr=ʀ textscripta=ɑ textscriptg=ɡ textscriptv=ʋ textscu=ᴜ textscy=ʏ textsecstress=ˌ
  textsoftsign textstretchc=ʗ texttctclig=ʨ textteshlig=ʧ texttheta=θ textthorn=þ texttoneletterstem texttslig=ʦ
  textturna=ɐ textturncelig textturnh=ɥ textturnk=ʞ textturnlonglegr=ɺ textturnm=ɯ textturnmrleg=ɰ textturnr=ɹ
  textturnrrtail=ɻ textturnscripta=ɒ textturnt=ʇ textturnv=ʌ textturnw=ʍ textturny=ʎ textupsilon=ʊ textupstep=ꜛ
  textvertline=| textvibyi textvibyy textwynn=ƿ textyogh=ʒ
upgreek: >-
  upalpha=α upbeta=β upchi=χ updelta=δ Updelta=Δ upepsilon=ε upeta=η upgamma=γ Upgamma=Γ upiota=ι upkappa=κ uplambda=λ
  Uplambda=Λ upmu=μ upnu=ν upomega=ω Upomega=Ω Upphi=Φ upphi=ϕ uppi=π Uppi=Π uppsi=ψ Uppsi=Ψ uprho=ρ upsigma=σ
  Upsigma=Σ uptau=τ uptheta=θ Uptheta=Θ upupsilon=υ Upupsilon=Υ upvarepsilon=ε upvarphi=φ upvarpi=ϖ upvarrho=ϱ
  upvarsigma=ς upvartheta=ϑ upxi=ξ Upxi=Ξ upzeta=ζ
wasysym: >-
  aquarius=♒ aries=♈ ascnode=☊ astrosun=☉ ataribox bell blacksmiley=☻ Bowtie=⋈ Box=□ brokenvert=¦ cancer=♋
  capricornus=♑ cent=¢ checked=✓ CheckedBox=☑ clock conjunction=☌ currency=¤ descnode=☋ diameter=⌀ DOWNarrow=▼ earth=♁
  female=♀ frownie=☹ fullmoon=○ gemini=♊ invdiameter jupiter=♃ kreuz LEFTarrow=◀ leftmoon=☾ leo=♌ LHD=◀ lhd=◁ libra=♎
  male=♂ mars=♂ mercury=☿ neptune=♆ newmoon=● ocircle=○ opposition=☍ permil=‰ phone=☎ pisces=♓ pluto=♇ pointer
  recorder=⌕ RHD=▶ rhd=▷ RIGHTarrow=▶ rightmoon=☽ sagittarius=♐ saturn=♄ scorpio=♏ smiley=☺ Square=☐ sun=☼ taurus=♉
  unlhd=⊴ unrhd=⊵ UParrow=▲ uranus=♅ venus=♀ vernal=♈ virgo=♍ wasylozenge=⌑ XBox=☒

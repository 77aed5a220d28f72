"""The terms in which statements are worded, with their synonyms in several languages.

A label is read as a set of terms, so ``Debt - Long-Term - Total``, ``totalLongTermDebt`` and
``长期债务合计`` are alike. To teach the product a word, add it after the term that it means.
"""

import re
from difflib import get_close_matches
from functools import cache

from creditrs.credit.spelling import singular
from creditrs.reading.headers import plain

# Stands for a word that is not listed, such as a firm's name.
UNKNOWN = "*"

# Before each colon are the terms that the words after it mean. A lone term is a word for itself.
# No term stands for words that add nothing, and "about" for those that make a label no line.
_SYNONYMS = """
: the, of, s, in, for, from, on, by, at, de, del, la, las, los, el, l, d, des, du, do, da, dos, das,
  der, aus, di, della, delle, por, pelo, pelas, en, dari, tu, 的, 之, amount, carrying value, data,
  balance sheet, financial statement, income statement, as reported, reported, consolidated, group,
  subsidiaries, and restricted cash, of which, memo, gaap, us gaap, ifrs, ifrs full, actual, annual,
  quarterly, fq, fy, ttm, ltm, supplemental, usd, eur, gbp, inr, rs, cny, jpy, vnd, idr, dong,
  thousand, million, billion, crore, cr, lakh, k, m, mm, mn, mil, bn, th, adjusted, adj, 元, or, ou,
  sobre o, ze, z, dell, aux, от, の, による, outstanding, konzern, consolidado, rm, myr, sar, aed,
  pkr, ngn, zar, cad, aud, chf, sek, nok, brl, mxn, krw, hkd, sgd, twd, a, nas, al, rp, rmb, php,
  thb, try, rub, pln, dkk, nzd, egp, bdt, lkr, kes, cop, clp, pen, crs, lac, mln, mio, bil, ty,
  trieu, juta, only, consolidato, consolidee, consolide, consolidada, standalone, i, fra, fran, den,
  van, uit, cac, cac khoan, par l, par, lie, liee, ao, trong do, 连结, 으로인한, 연결, items, line,
  adjustments for, add back, funds, 来自, atas, kaynaklanan, gia tri
about: per, ratio, growth, margin, rate, yoy, qoq, pct, percent, percentage, average, avg, mean,
  median, day, turn, return, yield, multiple, coverage, beginning, begin, opening, start, prior,
  previous, prev, lag, last year, next, log, ln, forecast, estimate, budget, target, pro forma,
  normalized, discontinued, disc, comprehensive, y over y, eps, basic, diluted, unpaid, included in,
  check, score, cycle, minimum, 率, 比, beg, non, no, nao, effect, efecto, inicio
total: tot, totale, totaal, subtotal, sum, summe, suma, gesamt, jumlah, tong, tong cong, toplam,
  razem, итого, всего, 合计, 总计, 总额, 总, 총계, 총, 합계, summa, totala, totalt, i alt, yhteensa,
  celkem, ogolem, grand total, sub total, totali
and: n, y, e, et, und, dan, va, и, 及, 与, 和, 및, 及び, und ahnliche, och, ve, og
andother: and other, and similar, and sundry, y otras, e outras, et autres,
  och liknande resultatposter, e altri
other: otros, otras, outros, outras, autres, altri, sonstige, lain, khac, 其他, 기타, , altre,
  overige, ovriga, andre, diger, прочие, その他, pozostale, lainnya, otro, outro, hedge, hedged,
  hedging
net: neto, neta, netto, nette, nets, liquido, liquida, bersih, thuan, чистая, 净, 净额, 纯, 순,
  netti, netta, чистые, чистый, rong
gross: bruto, bruta, brut, brutto, lordo, kotor, gop, валовая
before: bef, pre, antes, avant, vor, ante, sebelum, truoc, oncesi, przed, до, 前, prima, fore, voor,
  ennen, 控除前, 调整前
after: despues, apos, apres, nach, dopo, setelah, sau, 后, efter, etter, после
including: incl, includes, inclusive
excluding: excl, ex, exclusive, without
current: cur, curr, corriente, circulante, courant, circulant, corrente, correnti, circolante,
  umlauf, lancar, donen, obrotowe, оборотные, 流动, 유동, omsattnings, vlottende, kortsiktig,
  kortlopende, krotkoterminowe, courante, corrientes, текущие, curent
shortterm: st, corto plazo, curto prazo, court terme, kurzfristige, jangka pendek, ngan han,
  kisa vadeli, краткосрочные, 短期, 단기, kortfristiga, short, temporary, temporales, breve termine,
  curto, sterm
current portion: current maturities, current installments, current port, curr port,
  due within one year, within one year, within 1 year, due in one year, 一年内到期, current part,
  maturing within one year, payable within one year, falling due within one year,
  due in less than one year, 1年内返济予定, 一年内返济予定, 유동성, den han tra,
  jatuh tempo dalam satu tahun, porcion corriente, porcion circulante, 一年或一营业周期内到期,
  bagian lancar, kisa vadeli kisimlari, vencimiento circulante, porcion a corto plazo,
  in one year
noncurrent: non cur, no corriente, no circulante, nao circulante, non courant, non correnti,
  langfristige, tidak lancar, duran, trwale, внеоборотные, 非流动, 비유동, due after one year,
  after one year, after more than one year, beyond one year, langsiktig, langlopende,
  dlugoterminowe, 固定, nao corrente, non corrente, due after more than one year,
  due beyond one year, maturing after one year, payable after one year, more than one year
longterm: lt, largo plazo, longo prazo, long terme, jangka panjang, dai han, uzun vadeli,
  долгосрочные, 长期, 장기, langfristiga, lterm
asset: activo, ativo, actif, attivo, attivita, aktiva, vermogen, vermogenswerte, aset, tai san,
  varliklar, aktywa, активы, 资产, 자산, activa, tillgangar, eiendeler, aktiver, vastaavaa, активов,
  актив, attivi
liability: liab, pasivo, passivo, passif, passivita, passiva, verbindlichkeiten, schulden, dettes,
  liabilitas, kewajiban, no phai tra, yukumlulukler, zobowiazania, обязательства, 负债, 부채,
  skulder, gjeld, обязательств, outside liabilities, verplichtingen, utang, hutang
current liability: no ngan han
total liability: tl, totale debiti
total liability equity: tl e, l e, l s over e, tl s over e, l se, tl se, total resources, nguon von,
  total sources of funds, pasywa razem, 负债纯资产合计, 负债纯资产, 부채와자본총계, 자본과부채총계,
  부채및자본총계, 자본및부채총계, toplam kaynaklar
longterm debt: ltd
holder equity: s over e, shareholders funds, partners capital, members capital,
  fondos de los accionistas, shareholders investment, capital and reserves, капитал и резервы, se
equity: eq, eqy, networth, patrimonio, capital contable, capitaux propres, fonds propres,
  capital propio, eigenkapital, fondos propios, ekuitas, von chu so huu, ozkaynaklar,
  kapital wlasny, 权益, 자본, eget kapital, капитал, egenkapital, eigen vermogen, oma paaoma, modal,
  ozkaynak, 纯资产, 资本合计
holder: shareholder, stockholder, shareowner, owner, equity holder, shhold, shrhldr, stockhldr,
  hldr, member, partner, unitholder, accionistas, 股东, 所有者, 业主, 株主, pemilik, proprietaires,
  propietarios, acionistas, azionisti, aktionare, 소유주, co dong, chu so huu, sh, s holder
parent: company, controlling, controladora, 母公司, 归母, 親会社, part du groupe, du groupe,
  entitas induk, cong ty me, 지배기업, 지배
attributable: attrib, available, avail, applicable, atribuible, atribuido, 归属, 归属于, に帰属する,
  应占
minority: minority interest, min int, noncontrolling, noncontrolling interest, mi, nci,
  少数股东权益, 非控制权益, 비지배지분, minority interests, non controlling interests,
  nao controladores, no controladoras, kepentingan nonpengendali, loi ich co dong khong kiem soat,
  loi ich cua co dong thieu so, 少数股东, 非支配株主持分, 非支配持分, nicht beherrschende anteile,
  interets minoritaires
deficit: deficiency, непокрытый убыток
retained: reinvested, undistributed, unappropriated, retenidas, ditahan, 保留, retain
accumulated: accum, acumulada, acumulado, 累计, acc
cash: efectivo, caja, caixa, tresorerie, kas, tien, nakit, 现金, 현금, zahlungsmittel,
  disponibilita liquide, disponibilidades, likvida medel, денежные средства, kassa, flussige mittel,
  liquide middelen, srodki pieniezne, kontanter, disponible, cassa, c ce, tunai, 现金预金,
  disponibilites, geldmiddelen, kassenbestand, liquid funds, unrestricted cash, petty cash
cash flow: cf, キャッシュ フロー, kassaflode, kontantstrom, kasstroom, kassenfluss,
  przeplywy pieniezne, キャッシュフロー, денежный поток, денежные потоки, денежных потоков,
  luu chuyen tien te
cash flow finance: cff, cfff
cash flow investing: cfi, cffi
equivalent: equiv, equivalente, setara kas, cac khoan tuong duong tien, benzerleri, 等价物, 约当,
  aquivalente, near cash items, otros activos liquidos equivalentes, их эквиваленты, 同等物,
  cash eq, ce, tuong duong tien, mezzi equivalenti, ich ekwiwalenty, liquid assets, 性资产, 성자산,
  equivalenti, kasequivalenten, денежные эквиваленты
bank: hand, banco, banque, 预金, 預金, balances with banks, bank accounts, bank deposits, bancos,
  depositos a la vista, 银行, guthaben bei kreditinstituten
investment: invest, inv, inversiones, security, marketable securities, financial investments,
  inversiones financieras, investasi, dau tu tai chinh, 금융상품, 有价证券, 有価证券, wertpapiere,
  marketable debt securities, available for sale securities, available for sale, placements,
  investimentos financeiros, titulos e valores mobiliarios, finansal yatirimlar,
  финансовые вложения, финансовые вложения за исключением денежных эквивалентов, dau tu, invst
receivable: debtor, recv, piutang, 应收, дебиторская задолженность
payable: creditor, 应付, кредиторская задолженность
trade receivable: a over r, cuentas por cobrar, contas a receber,
  naleznosci z tytulu dostaw i uslug, phai thu khach hang, phai thu ngan han cua khach hang,
  ticari alacaklar, crediti commerciali, kundfordringar, trade debts
trade payable: a over p, cuentas por pagar, fornecedores, proveedores,
  zobowiazania z tytulu dostaw i uslug, phai tra nguoi ban, phai tra nha cung cap, ticari borclar,
  debiti commerciali, leverantorsskulder
trade: account, acct, sundry, comerciales, usaha, 账款, 帐款
inventory: inventario, persediaan, hang ton kho, stoklar, запасы, 存货, zapasy, vorrate, rimanenze,
  varulager, voorraden, estoques, stock in trade
property: plant, premises, propiedad, propiedades, planta, 不动产, 厂房, 物业
equipment: equip, equipo, 设备
property equipment: ppe, pp e, fixed asset, imobilizado, aset tetap, 固定资产, 유형자산,
  activos fijos, tscd, tai san co dinh, aktiva tetap, inmovilizado material, rzeczowe aktywa trwale,
  maddi duran varliklar, immobilizzazioni materiali, основные средства
debt: borrowing, financial debt, interest bearing, interest bearing liabilities, indebtedness,
  deuda financiera, deuda, obligaciones financieras, dettes financieres, emprunts,
  emprestimos e financiamentos, debiti finanziari, finanzschulden, finanzverbindlichkeiten,
  vay va no thue tai chinh, 债务, 차입금, 有利子负债, pasivos financieros, divida, endettement,
  endettement financier, vay, vay va no, financiamentos, borclanmalar, finansal borclar,
  kredyty i pozyczki, кредиты и займы, займы и кредиты, заемные средства, rentebaerende gjeld,
  rantebarande skulder, leningen, 有息负债, utang bank, hutang bank,
  deudas con entidades de credito, creditos bancarios, bankverbindlichkeiten,
  verbindlichkeiten gegenuber kreditinstituten, debiti verso banche, loan funds,
  otros pasivos financieros, zobowiazania z tytulu leasingu finansowego, borclanmalarin
loan: overdraft, prestamos, emprestimos, pinjaman, 借款, documentos por pagar, notes payable,
  借入金, darlehen, finanziamenti, anleihen, 社债, 사채, 公司债, trai phieu chuyen doi,
  utang obligasi, obbligazioni, obligationslan, certificados bursatiles, checkrakningskredit,
  obligaciones y otros valores negociables, skulder till kreditinstitut,
  gjeld til kredittinstitusjoner, debiti verso altri finanziatori, bankers acceptances,
  trust receipts, 贷款
lease: finance lease, capital lease, capitalized lease, lease obligation, lease liability,
  finance lease obligation, capital lease obligation, 融资租赁负债
revenue: rev, sale, sales over revenue, ingresos, ventas, receita, vendas, ricavi, fatturato,
  umsatz, umsatzerlose, chiffre d affaires, pendapatan, penjualan, doanh thu, hasilat, przychody,
  выручка, 收入, 매출, 매출액, 売上, 売上高, net turnover, sales turnover, sales to customers,
  venda, cifra de negocios, importe neto de la cifra de negocios, cifra de ventas,
  ingresos de actividades ordinarias, omsattning, omzet, sprzedazy, 收益, 수익, intakter,
  driftsinntekter, salgsinntekter, liikevaihto, satis gelirleri, satislar, business revenue,
  revenue from external customers, income from sales, top line, ricavi delle vendite,
  produits des activites ordinaires, 营收, gelirler, sales to external customers,
  revenue over sales, revnu, 营业额
goods: merchandise, product, goods sold, products sold, merchandise sold, bens, ban hang
service: services sold, servicios, servicos, prestazioni, cung cap dich vu
cost: costo, coste, custo, cout, costi, 成本, biaya, kostnader, koszty, 원가, 原価, kosten
cost revenue: cogs, gia von hang ban, beban pokok pendapatan, beban pokok penjualan, 营业成本,
  销售成本
expense: exp, charge, gastos, despesas, oneri, aufwand, aufwendungen, beban, chi phi, 费用, 支出,
  비용, giderleri, к уплате, расходы, despesa, charges, custos
profit: income, inc, earning, result, utilidad, resultado, beneficio, ganancia, lucro, resultat,
  benefice, utile, risultato, ergebnis, gewinn, laba, loi nhuan, kari, zysk, прибыль, 利润, 利益,
  盈余, 이익, p over l, p over g, winst, voitto, tulos, kar, resultaat, wynik, 损益, lai, ganancias,
  excedente, 溢利
afterfinancing: 营业利润, loi nhuan thuan tu hoat dong kinh doanh
net profit: 净利, 归母净利润, konzernergebnis, jahresuberschuss, jahresergebnis, periodenergebnis,
  bottom line, net income over starting line
gross profit: 毛利, 매출총이익, 売上总利益
loss: losses, perdida, prejuizo, perte, perdita, verlust, rugi, убыток, 亏损, 损失, 净损, 毛损,
  손실, strata, zarari, fehlbetrag, lo, perdidas
incomeexpense: income expense, inc exp, income cost
expenseincome: expense income, cost income
operating: op, oper, operation, operational, operativo, operativa, operacion, operacional,
  operacionais, explotacion, exploitation, betriebs, operasi, hoat dong kinh doanh, 营业, 经营,
  영업, 营运, operacionales, operationnel, operationnelles, rorelse, faaliyet, betrieblicher,
  betrieblichen, laufender, operatives, operativer, operative, operacyjny, operacyjnej,
  dzialalnosci operacyjnej, операционная, операционной, операционных, текущих, drifts, bedrijfs,
  liike, esas faaliyet, isletme, lopande, operasional, operationele, operacoes, operaciones, sxkd,
  san xuat kinh doanh, hoat dong san xuat kinh doanh, 经营业务
nonoperating: non op
continuing: continuing operations, continuing ops, cont ops, ordinary activities, 继续营业单位,
  ordinarios
activity: act, business activities, contracts with customers, actividades, atividades, aktivitas,
  活动, 활동, activites, tatigkeit, geschaftstatigkeit, деятельности, verksamheten,
  faaliyetlerinden, faaliyetlerden, aktiviteter, activiteiten, операций, activs
year: period, financial year, fiscal year, ejercicio, periodo, exercicio, exercice, esercizio,
  tahun berjalan, donem, 本期, 当期, 당기, arets, ars, boekjaar, periode, tahun, geschaftsjahr, год,
  за год, ky, financial period, aars
interest: int, intereses, juros, interets, zins, zinsen, bunga, lai vay, 利息, 이자, проценты,
  rante, interessi, faiz, odsetki, процентные, markup
finance: financial, financing, financieros, financeiro, financeiras, financieres, finanziari,
  keuangan, 财务, 금융, finanz, finansman, financiacion, financiamiento, financiamento, financement,
  筹资, финансовые, finansiella, finansielle, finans, finansowe, financiele, financier, financiero,
  financeira, finanziario, tai chinh, 金融, finanzielle, finanziarie
tax: taxation, impuestos, impot, imposte, steuern, pajak, thue, thue tndn,
  thue thu nhap doanh nghiep, vergi, налогообложения, 税, 所得税, 법인세, tributos, ertragsteuern,
  税引, impuesto a las ganancias, impuesto a la renta, skatt, belastingen, opodatkowaniem, podatek,
  tributacao, imposto, imposto de renda, impuesto, pajak penghasilan, 税金等,
  impot sur les benefices, contribuicao social, vergisi, podatek dochodowy,
  steuern vom einkommen und vom ertrag, налог на прибыль, текущий налог на прибыль, zakat, 税项
before tax: pretax, for skatt, ebt, pbt, 법인세차감전, 법인세비용차감전, 除税前
profit before interest tax: pbit
benefit: credit, recovery
ebitda: pbdit, pbitda, pbdita, oibda, lajida
depreciation: depr, dep, deprec, depreciacion, depreciacao, penyusutan, khau hao, 折旧,
  depreciacoes, depreciaciones, dotations aux amortissements, 減価償却費, 감가상각비
depreciation amortization: dna, ammortamenti, amortissements, dd a, амортизация, avskrivningar,
  avskrivninger, afschrijvingen, amortyzacja, amortisman, abschreibungen, poistot,
  khau hao tscd va bdsdt
amortization: amort, amortisation, amortizacion, amortizacao, 摊销, amortisasi, 償却費, 상각비,
  amortizacoes, amortizaciones, 摊提
depletion: accretion, impairment, write downs, exaustao, agotamiento, svalutazioni, obsolescence,
  deterioro, impairment losses
flow: inflow, outflow, provided, generated, used, utilized, consumed, flujo, fluxo, flux, arus,
  luu chuyen, generado, gerado, 流量, 流入, 流出, 产生, 흐름, lies, procedentes, utilizados,
  provenientes, flusso, akislari, genere, diperoleh, digunakan untuk, aplicado, proveniente,
  derivante, mittelzufluss, required, полученные
purchase: addition, acquisition, acquire, acq, payment, investment in, expenditure, 取得, 취득,
  compra, pago, adquisicion, aquisicao
capex: capital expenditure, capital spending, cap spending
operating profit: trading profit, laba usaha, прибыль от продаж, прибыль убыток от продаж,
  differenza tra valore e costi della produzione
revenue operating: pendapatan usaha, sales over income from operations
interest expense: borrowing costs, cout de l endettement financier brut,
  interessi e altri oneri finanziari, interessi passivi, interets et charges assimilees,
  rentekostnad, 融资成本, 利息支出, interest ex
cash flow operating: cfo, ocf, 営業活動によるキャッシュ・フロー, 営業キャッシュフロー,
  flusso di cassa da attivita operative
profit after tax: pat, eat
change: chg, increase, decrease, inc dec, aumento, disminucion, variacion
investing: inversion, investimento, investissement, 投资
end: ending, closing, 期末, final
total asset: balance sheet total, total application of funds
total current asset: total ca, tca, total current assets loans and advances
total current liability: total cl, tcl
deposit: term deposit, time deposit, fixed deposit, certificates of deposit, 定期存款, 存款
shortterm investment: aplicacoes financeiras, 交易性金融资产, 短期投资,
  valeurs mobilieres de placement, inversiones temporales, краткосрочные финансовые вложения
profit before tax: taxable income, loi nhuan ke toan truoc thue,
  resultado antes tributacao over participacoes, 税金等調整前当期純利益
exceptional: extraordinary, extra, excpt, non recurring, unusual
related: associated
associate: associates and joint ventures
rightofuse: right of use, rou, 使用权, 사용권, leased
reserve: reserves and surplus, reservas
lending: cho vay, loans to, loans granted, loans and advances to
noncurrent liability: no dai han
noncurrent asset: tai san dai han
other: preferred, deferred, proceeds, disposal, financed, dividend, issued, repaid, repayment,
  working capital, held
common: common ordinary
current asset: omsattningstillgangar, omlopsmidler, omloepsmidler
retained profit: lai chua phan phoi, loi nhuan sau thue chua phan phoi, нераспределенная прибыль
after tax: 除税后
"""
_WITHOUT_SYNONYMS = ("to", "over", "portion", "intangible", "provision", "paid", "free",
                     "ebit", "tangible", "capital",
                     "noncash", "balance", "accrued")  # fmt: skip
# Traditional, Japanese and barred letters, and the plain ones that stand for them.
_SIMPLIFIED = str.maketrans(
    "資產産負債總総計額動淨純權東業営營歸屬於現約當應帳貨設備廠潤損虧餘費財務稅舊攤銷"
    "長収與經後繼續單內銀據遞預項準賃幣匯兌來運週關係購處減舉償還發証證済đĐ",
    "资产产负债总总计额动净纯权东业营营归属于现约当应帐货设备厂润损亏余费财务税旧摊销"
    "长收与经后继续单内银据递预项准赁币汇兑来运周关系购处减举偿还发证证济dD",
)
_OFTEN_MISTYPED = ("liability", "liabilities", "equity", "asset", "depreciation", "amortization",
                   "receivable", "equivalent", "shareholder", "operating", "activity", "inventory",
                   "expense", "revenue", "interest", "borrowing")  # fmt: skip
_LEAST_LIKENESS, _SHORT_WORD = 0.87, 5
_LONGEST_IDIOM, _LONGEST_COMPOUND = 9, 40
# Other short words would be found within any long one.
_SHORT_PIECES = ("s", "op", "lt", "st", "of")


def terms(label: str) -> list[str]:
    """Give the terms that a label's words mean. A number is a word about a line.

    Examples
    --------
    >>> terms("Acme's non-current borrowings (USD m)")
    ['*', 'noncurrent', 'debt']
    """
    spoken, meanings = _spoken(label), _meanings()
    found: list[str] = []
    while spoken:
        lengths = range(min(len(spoken), _LONGEST_IDIOM), 1, -1)
        length = next((n for n in lengths if "".join(spoken[:n]) in meanings), 1)
        found += _meaning("".join(spoken[:length]))
        spoken = spoken[length:]
    return found


def simplified(text: str) -> str:
    """Write traditional and Japanese characters as the simplified ones that are listed."""
    return text.translate(_SIMPLIFIED)


def _spoken(text: str) -> list[str]:
    # Without its ampersand, D&A would be a word of several languages.
    text = re.sub(r"(?i)(?<![a-z])d ?[&+_] ?a(?![a-z])", " dna ", simplified(text))
    text = text.replace("/", " over ")
    return [singular(word) for word in plain(re.sub(r"[^\x00-\x7f]", _lowered, text)).split()]


def _lowered(letter: re.Match[str]) -> str:
    """Take the accent off a letter, so that it does not split a word in capitals."""
    bare = plain(letter[0]) or " "
    return bare.upper() if letter[0].isupper() and bare.isascii() else bare


def _meaning(word: str) -> tuple[str, ...]:
    if word.isdigit():
        return ("about",)
    # A Spanish plural ends in "es".
    for stem in (word, word.removesuffix("e") if len(word) > _SHORT_WORD else word):
        if (found := _compounded(stem)) is not None:
            return found
    alike = [each for each in _OFTEN_MISTYPED if each[0] == word[0] and each not in word]
    near = get_close_matches(word, alike, 1, _LEAST_LIKENESS)
    return _meanings()[singular(near[0])] if near and len(word) > _SHORT_WORD else (UNKNOWN,)


def _compounded(word: str) -> tuple[str, ...] | None:
    """Read a word that is listed, or that is wholly made of listed ones, as ``totalassets`` is."""
    meanings = _meanings()
    if word in meanings or len(word) > _LONGEST_COMPOUND:
        return meanings.get(word)
    # For each length of the word's beginning that can be read, its terms.
    read: dict[int, tuple[str, ...]] = {0: ()}
    for end in range(1, len(word) + 1):
        for start in list(read):
            piece = word[start:end]
            if piece in meanings and (len(piece) > 2 or piece in _SHORT_PIECES or piece > "zz"):
                read[end] = read[start] + meanings[piece]
                break
    return read.get(len(word))


@cache
def _meanings() -> dict[str, tuple[str, ...]]:
    meanings: dict[str, tuple[str, ...]] = {word: (word,) for word in _WITHOUT_SYNONYMS}
    for entry in _SYNONYMS.replace("\n  ", " ").strip().split("\n"):
        meant, synonyms = entry.split(":")
        for synonym in synonyms.split(",") + [meant] * (" " not in meant):
            spoken = map(singular, synonym.split()) if synonym.isascii() else _spoken(synonym)
            meanings["".join(spoken)] = tuple(meant.split())
    return meanings

"""Seeded pricing workbooks: lists as people keep them, and the formulas that decide a price."""

from datetime import date, timedelta
from decimal import Decimal

FAMILIES = ["Épicerie", "Crèmerie", "Boissons", "Hygiène", "Fruits & légumes", "Surgelés"]
INPUTS = {"ref": "text", "family": "text", "qty": "integer", "price": "number", "share": "number", "due": "date"}
NAMES = {name: f"=Quote!$B${row}" for row, name in enumerate(INPUTS, 1)} | {
    "Steps": "=Breaks!$A$2:$B$40",
    "Growing": "=OFFSET(Items!$A$2,0,0,COUNTA(Items!$A:$A)-1,4)",
    "NetPrices": "=Net[Net]",
}
ARTICLES = 30
FIRST_CASE = 10  # its row

# In these, R is a range of quantity breaks, K its first column and V its second: with a header or empty rows, or not.
BY_BREAK = """
VLOOKUP(qty,{R},2) | VLOOKUP(price,{R},2,TRUE) | VLOOKUP(qty,{R},2,FALSE) | VLOOKUP(qty*1.5,{R},2,1)
LOOKUP(qty,{K},{V}) | LOOKUP(price,{R}) | INDEX({V},MATCH(qty,{K},1)) | INDEX({R},MATCH(price,{K}),2) | MATCH(qty,{K},0)
SUMIF({K},"<="&qty,{V}) | COUNTIF({K},">"&qty) | MAXIFS({V},{K},"<="&qty) | MINIFS({K},{K},">="&qty)
AVERAGEIF({K},">"&qty,{V}) | SUMIFS({V},{K},">="&qty,{K},"<"&qty*3) | LARGE({K},1+MOD(qty,3))
SMALL({K},1+COUNTIF({K},"<"&qty)) | COUNT({K})+qty | VLOOKUP(qty,{R},2,)
"""
LOOKUPS = """
VLOOKUP(ref,Items!A:D,4,FALSE) | VLOOKUP(ref,Items!$A$2:$D$200,3,0) | VLOOKUP(ref,Items!A2:D200,4)
VLOOKUP(ref,Growing,4,0) | VLOOKUP(LOWER(ref),Items!A:D,4,0) | VLOOKUP(LEFT(ref,3)&"*",Items!A:D,4,0)
IFNA(VLOOKUP(ref,Items!A:E,5,0)*1,-1) | INDEX(Items!D:D,MATCH(ref,Items!A:A,0))
INDEX(Items!A1:D99,MATCH(ref,Items!A1:A99,0),MATCH("prix",Items!1:1,0))
HLOOKUP(family,Grid!A1:G9,MATCH(qty,Grid!A1:A9),FALSE) | HLOOKUP(UPPER(family),Grid!1:9,3,0) | HLOOKUP(qty,Grid!J1:Z2,2)
INDEX(Grid!B2:G9,MATCH(qty,Grid!A2:A9,1),MATCH(family,Grid!B1:G1,0)) | LOOKUP(qty,Grid!J1:Z1,Grid!J2:Z2)
INDEX(Breaks!E2:E30,MATCH(qty,Breaks!D2:D30,-1)) | VLOOKUP(due,Breaks!G:H,2) | VLOOKUP(qty,Steps,2)
OFFSET(Grid!A1,MATCH(qty,Grid!A2:A9),MATCH(family,Grid!B1:G1,0)) | SUM(OFFSET(Items!D2,0,0,1+MOD(qty,9),1))
INDIRECT("Items!D"&MATCH(ref,Items!A:A,0)) | SUM(Items!D2:INDEX(Items!D2:D31,1+MOD(qty,30)))
LOOKUP(qty,{0,10,50},{1,0.9,0.8}) | VLOOKUP(qty,{0,"a";10,"b";50,"c"},2) | CHOOSE(1+MOD(qty,3),price,share,7)
LOOKUP(2,1/(Items!C2:C31=family),Items!D2:D31) | LOOKUP(2,1/((Items!C2:C31=family)*(Items!D2:D31<price)),Items!A2:A31)
INDEX(Items!D2:D31,MATCH(1,INDEX((Items!C2:C31=family)*(Items!D2:D31>price),0),0))
{INDEX(Items!D2:D31,MATCH(1,(Items!C2:C31=family)*(Items!D2:D31>price),0))}
{MAX(IF(Items!C2:C31=family,Items!D2:D31))}
{INDEX(Items!D2:D31,MATCH(ref&VLOOKUP(ref,Items!A:C,3,0),Items!A2:A31&Items!C2:C31,0))}
{SUM(ROUND(Items!D2:D31*share,2))} | SUMPRODUCT((Items!C2:C31=family)*Items!D2:D31)
SUMPRODUCT(--(Items!D2:D31>price),Items!D2:D31) | SUMPRODUCT((qty>Grid!A2:A9)*(qty-Grid!A2:A9)*Grid!B2:B9)
SUMPRODUCT(SUMIF(Items!C2:C31,Grid!B1:C1,Net[Net])) | SUMIF(Items!C:C,family,Items!D:D)
SUMIF(Items!C2:C31,family,Net!C2) | SUMIFS(Items!D:D,Items!C:C,"<>"&family,Items!D:D,">0")
SUM(SUMIF(Items!C2:C31,{"Boissons","Hygiène"},Net!C2:C31)) | COUNTIFS(Items!C:C,family,Items!E:E,"")
COUNTIF(Items!B:B,"*"&qty&"*") | IF(OR(family={"Boissons","Hygiène"}),1,2) | SUM(COUNTIF(Items!A:A,{"P101","P102"}))*qty
COUNTBLANK(Items!E2:E31)+qty | SUM(Net[Net]) | SUM(NetPrices) | VLOOKUP(ref,Net[],3,0)
INDEX(Net[Gross],MATCH(ref,Net[Ref],0)) | SUBTOTAL(9,Net[Gross]) | SUM(Net[[Net]:[Gross]])
DSUM(Items!A1:D31,"Prix",Quote!D1:D2) | RANK(VLOOKUP(ref,Items!A:D,4,0),Items!D2:D31) | Loan!D25 | SUM(Loan!B2:B25)
INDEX(Loan!D2:D25,1+MOD(qty,24)) | Loan!E25 | Loan!F25 | MEDIAN(Net[Net]) | SUM(Loan!H2:H5) | Loan!H4
VLOOKUP(qty,INDIRECT("St"&"eps"),2) | SUM(INDIRECT("Net[Gross]")) | OFFSET(ref,2,0) | ROW(qty)*price
VLOOKUP(0*qty,Grid!A:B,2,0) | AGGREGATE(14,6,Items!D2:D31/(Items!C2:C31=family),1) | SUM(qty*{1,2})
MIN(price*{1,2},50) | {Items!D2:D31*qty}
"""
ARITHMETIC = """
ROUND(price*qty,2) | ROUND(price*(1-share),2) | ROUND(price*1.055,2) | ROUND(-price*1.5,2) | ROUND(price*qty,-1)
ROUND(price/2,2) | ROUNDUP(price*qty,1) | ROUNDDOWN(price*100,0) | ROUNDUP(price*3,2) | ROUNDUP(qty/12,0)
ROUNDDOWN(-price*qty,2) | TRUNC(price*qty,2) | CEILING(price,0.05) | CEILING(price*qty,0.1) | FLOOR(price,0.05)
FLOOR(price*3,0.01) | CEILING(qty,6) | MROUND(qty,5) | MROUND(price,0.5) | CEILING.MATH(price,0.25)
FLOOR.MATH(-price,0.5) | INT(price) | INT(price*100) | INT(price/0.05) | INT(-price) | INT(qty/12) | MOD(qty,12)
MOD(-qty,7) | QUOTIENT(qty,6) | EVEN(price) | ODD(price) | ABS(price-qty) | SIGN(price-qty)
MAX(15,MIN(price*qty*share,300)) | price^2-qty | -qty^2 | SQRT(price)*10% | IF(price*qty>=ROUND(price*qty,2),1,0)
IF(price+0.1+0.2=price+0.3,1,0) | IF(price*3>ROUND(price*3,2),1,0) | IF(qty>=12,IF(qty>=48,2,1),0)
IFS(qty<10,1,qty<50,2,TRUE,3) | SWITCH(family,"Boissons",1,"hygiène",2,0) | IF(AND(qty>5,NOT(share=0)),1,2)
IF(XOR(qty>20,price>20),1,2) | (qty>10)*price | IFERROR(price/MOD(qty,2),0) | IF(Z999="",qty,0) | IF(Z999=0,qty,0)
IF(ref>5,1,0) | Z999+qty | AVERAGE(B3:B5,Z999) | PRODUCT(B3:B5) | PMT(share/12,qty,-price*1000)
IPMT(0.004,1,qty,price*1000) | PPMT(0.004,1,qty,price*1000,0,1) | FV(share,MOD(qty,30),-price) | PV(share,qty,price)
NPER(0.004,-price*30,price*1000) | NPV(share,Items!D2:D9) | CUMIPMT(0.004,qty+12,price*1000,1,12,0)
EFFECT(share+0.01,12) | SLN(price,1,qty) | ROUND(RATE(48,-price*25,price*1000),8) | LN(price)+EXP(share)+LOG(qty)
POWER(1+share,qty/12) | FORECAST(qty,Grid!B2:B9,Grid!A2:A9) | PERCENTILE(Items!D2:D31,share)
"""
DATES = """
EDATE(due,qty) | EOMONTH(due,MOD(qty,13)-6) | YEAR(due)*100+MONTH(due) | DAY(due+qty) | WEEKDAY(due,2) | WEEKDAY(due)
WEEKNUM(due,2) | ISOWEEKNUM(due) | DATE(YEAR(due),MONTH(due)+qty,DAY(due)) | DATEDIF(DATE(1990,2,28),due,"y")
DATEDIF(DATE(2020,1,31),due,"m") | DATEDIF(DATE(2020,5,15),due,"ym") | NETWORKDAYS(due,due+qty)
NETWORKDAYS(due,due+qty,Breaks!G2:G6) | WORKDAY(due,qty,Breaks!G2:G6) | NETWORKDAYS.INTL(due,due+qty,11)
DAYS360(DATE(2026,1,31),due) | DAYS360(DATE(2026,1,31),due,TRUE) | YEARFRAC(DATE(2024,2,29),due,4)
YEARFRAC(due,DATE(2027,8,31),3) | YEARFRAC(DATE(2026,1,15),due,1) | DAYS(due,DATE(2026,1,1))
IF(AND(due>=DATE(2027,7,1),due<=DATE(2027,8,31)),2,1) | SUMIFS(Breaks!H:H,Breaks!G:G,"<="&due)
HOUR(share)*60+MINUTE(share) | TIME(MOD(qty,24),30,0)
"""
TEXTS = """
ref&"-"&qty | price*qty&"" | LEFT(ref,2)&RIGHT(family,3)&MID(ref,2,2) | UPPER(family) | PROPER(LOWER(family))
LEN(family) | TRIM("  "&family&"  x") | VALUE(MID(ref,2,3))+1 | MID(ref,2,3)*2 | SUBSTITUTE(family,"e","a",1)
IFERROR(SEARCH("É",family),0) | IFERROR(FIND("e",family),0) | IF(EXACT(ref,UPPER(ref)),1,0) | TEXT(price*qty,"0.00")
TEXT(price*qty,"#,##0.00") | TEXT(share,"0.0%") | TEXT(due,"yyyy-mm-dd") | TEXT(qty,"00000") | FIXED(price,1)
CONCATENATE(ref," ",price) | IF(family="ÉPICERIE",1,0) | IF(family="Epicerie",1,0) | IF(family<"F",1,0)
IF(ISNUMBER(SEARCH("ie",family)),1,0) | TEXTJOIN("/",TRUE,ref,Z999,qty) | REPT("x",MOD(qty,4))&"."
"""


def split(text):
    return [formula.strip() for line in text.strip().splitlines() for formula in line.split(" | ")]


def formulas():
    spans = [("", ""), ("1", "50"), ("2", "50"), ("2", "7"), ("1", "7")]
    ranges = [
        {"R": f"Breaks!A{top}:B{end}", "K": f"Breaks!A{top}:A{end}", "V": f"Breaks!B{top}:B{end}"} for top, end in spans
    ]
    by_break = [formula.format(**each) for each in ranges for formula in split(BY_BREAK)]
    return by_break + split(LOOKUPS) + split(ARITHMETIC) + split(DATES) + split(TEXTS)


def money(random):
    """Often on a half, where rounding is decided."""
    cents = random.randrange(50, 12_000)
    return float(Decimal(cents if random.random() < 0.5 else cents // 10 * 10 + 5) / 100)


def lists(random):
    breaks = [1, *sorted(random.sample(range(2, 150), 5))]
    start = date(2026, 12, 1)
    items = [
        [f"P{100 + row}", f"Article {row}", random.choice(FAMILIES), money(random), random.choice([None, 6, 12])]
        for row in range(ARTICLES)
    ]
    gross = "=ROUND(Net[[#This Row],[Net]]*1.2,2)"
    return {
        "Items": {"A1": [["Référence", "Désignation", "Famille", "Prix", "Colis"], *items]},
        "Breaks": {
            "A1": [["Quantité", "Remise"], *([each, rank / 50] for rank, each in enumerate(breaks))],
            "D1": [["Jusqu'à", "Port"], *([each, money(random)] for each in [999, *reversed(breaks)])],
            "G1": [["Du", "Taux"], *([start + timedelta(70 * rank), money(random)] for rank in range(5))],
        },
        "Grid": {
            "A1": [["Quantité", *FAMILIES], *([10 * row, *(money(random) for _ in FAMILIES)] for row in range(8))],
            "J1": [["Poids", *breaks], ["Prix", *(money(random) for _ in breaks)]],
        },
        "Net": {
            "A1": [["Ref", "List", "Net", "Gross"]],
            "A2": [[item[0], item[3], "=Net[[#This Row],[List]]*(1-share)", gross] for item in items],
        },
        "Loan": {
            "A1": [["Month", "Interest", "Paid", "=price*1000", 0, 0]],
            "A2": [
                [
                    "=ROW()-ROW($A$1)",
                    f"=ROUND(D{row - 1}*share/12,2)",
                    "=ROUND(-PMT(share/12,24,$D$1),2)",
                    f"=D{row - 1}+B{row}-C{row}",
                    f"=OFFSET(E{row},-1,0)+B{row}",
                    f"=INDEX($F$1:$F$25,A{row})+B{row}",
                ]
                for row in range(2, 26)
            ],
            "H2:H5": "{=Items!D2:D5*qty}",
        },
    }


def add_table(workbook):
    columns = [{"header": header} for header in ("Ref", "List", "Net", "Gross")]
    workbook.get_worksheet_by_name("Net").add_table(0, 0, ARTICLES, 3, {"name": "Net", "columns": columns})


def arguments(random, sheets):
    """On a break, beside one, or anywhere; and now and then a reference that does not exist."""
    near = random.choice(sheets["Breaks"]["A1"][1:])[0] + random.choice([-1, 0, 0, 1])
    return {
        "ref": f"P{100 + random.randrange(ARTICLES + 3)}",
        "family": random.choice(FAMILIES),
        "qty": max(1, random.choice([near, random.randrange(200)])),
        "price": Decimal(str(money(random))),
        "share": Decimal(random.choice(["0", "0.021", "0.055", "0.085", "0.15", "0.2"])),
        "due": random.choice(
            [date(2027, 1, 31), date(2028, 2, 29), date(2026, 11, 1) + timedelta(random.randrange(500))]
        ),
    }


def quote(sheets, given, cases):
    """Each case is in column B, and again in column C, where an error is a word."""
    cells = {"A1": [[name, float(value) if isinstance(value, Decimal) else value] for name, value in given.items()]}
    cells["D1"] = [["Famille"], ["=family"]]
    for row, formula in enumerate(cases, FIRST_CASE):
        written = f"{{={formula[1:]}" if formula.startswith("{") else f"={formula}"
        cells |= {f"B{row}": written, f"C{row}": f'=IF(ISNA(B{row}),"not found",IFERROR(B{row},"error"))'}
    return {"Quote": cells, **sheets}

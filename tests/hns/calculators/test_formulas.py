"""Each formula gives Excel's result for other inputs than the saved ones, or is refused at import."""

from decimal import Decimal

import pytest

from hns.errors import Error
from tests.support.calculators import save, serve

LISTS = {
    "D1": [["Ref", "Price", "Family"], ["A", 10, "Wine"], ["B", 20, "Épices"], ["C", 30, "Wine"]],
    "H3": [["From", "Rate"], [0, 0.01], [12, 0.02], [24, 0.04]],
    "K3": [[0, 7], [10, 8], [20, 9]],
    "N1": [[5], [1], [9]],
    "P1": [["Net"], ["=E2*$B$1"], ["=E3*$B$1"], ["=E4*$B$1"]],
}
NAMES = {"Breaks": "=S!$H$3:$I$50", "First": "=S!$E$2", "Year": "=S!$N$1", "Left": "=S!$B1048576"}
DECLARED = {"inputs": {"x": {"cell": "S!B1"}}, "outputs": {"y": {"cell": "S!B2"}}}


def calculator(folder, formula):
    def add_table(workbook):
        workbook.worksheets()[0].add_table("P1:P4", {"name": "Nets", "columns": [{"header": "Net"}]})

    sheets = {"S": {"B1": 1, "B2": formula, **LISTS}}
    return serve(save(folder, sheets, names=NAMES, finish=add_table), DECLARED)


@pytest.mark.parametrize(
    ("formula", "x", "expected"),
    [
        ("=ROUND(B1,2)", "1.115", "1.12"),
        ("=ROUND(B1*3,2)", "4.135", "12.41"),
        ("=ROUND(-B1,0)", "0.5", "-1"),
        ("=ROUNDUP(B1*3,1)", "0.1", "0.3"),
        ("=ROUNDDOWN(B1*100,0)", "1.15", "115"),
        ("=INT(B1*100)", "1.15", "115"),
        ("=INT(-B1)", "1.5", "-2"),
        ("=FLOOR(B1,0.05)", "1.15", "1.15"),
        ("=IF(B1*3>0.3,1,0)", "0.1", "0"),
        ("=MOD(-B1,7)", "2", "5"),
        ('=IF(F3="ÉPICES",B1,0)', "3", "3"),
        ("=EDATE(DATE(2028,1,31),B1)-DATE(2028,1,31)", "1", "29"),
        ("=VLOOKUP(B1,H:I,2)", "23", "0.02"),
        ("=VLOOKUP(B1,H1:I50,2,TRUE)", "500", "0.04"),
        ("=LOOKUP(B1,H4:H50,I4:I50)", "12", "0.02"),
        ("=INDEX(I:I,MATCH(B1,H:H,1))", "11", "0.01"),
        ("=VLOOKUP(B1,K:L,2,FALSE)", "0", "7"),
        ("=IFERROR(VLOOKUP(Z1,D:E,2,FALSE),-B1)", "3", "-3"),
        ("=HLOOKUP(B1,3:4,2,FALSE)", "0", "10"),
        ("=XLOOKUP(B1,K:K,L:L,,-1)", "5", "7"),
        ("=XLOOKUP(B1,K3:K50,L3:L50,,-1,-1)", "5", "7"),
        ("=XLOOKUP(B1,K3:K50,L3:L50,-1,1)", "11", "9"),
        ("=XLOOKUP(B1,K3:K50,L3:L50,-1,1)", "21", "-1"),
        ("=XLOOKUP(B1,K1:K9,L1:L9,-1)", "0", "7"),
        ('=XLOOKUP("b",D:D,E:E)*B1', "2", "40"),
        ("=XMATCH(B1,K1:K9)", "0", "3"),
        ("=LOOKUP(2,1/(E2:E4<=B1*10),E2:E4)", "2.5", "20"),
        ("=MAX(INDEX((E2:E4<B1)*E2:E4,0))", "25", "20"),
        ("=AGGREGATE(14,6,E2:E4/(E2:E4<B1*11),1)", "2", "20"),
        ("=IF(OR(B1={1,2}),5,6)", "2", "5"),
        ('=SUM(SUMIF(D2:D4,{"A","C"},E2:E4))*B1', "2", "80"),
        ("{=SUM(IF(E2:E4>B1,E2:E4))}", "15", "50"),
        ("{=First*E2:E4*B1}", "2", "200"),
        ("=SUM(FILTER(E2:E4,E2:E4>B1))", "15", "50"),
        ("=LET(_xlpm.first,B1*2,_xlpm.first+1)", "4", "9"),
        ("=E1:E4*B1", "3", "30"),
        ("=SUM(Nets[Net])", "2", "120"),
        ('=SUMIF(F2:F4,"Wine",P2)', "2", "80"),
        ("=OFFSET(First,B1,0)", "2", "30"),
        ("=ROW(First)*Left", "3", "6"),
        ('=VLOOKUP(B1,INDIRECT("Bre"&"aks"),2)', "30", "0.04"),
        ('=INDIRECT("P"&B1+1)', "3", "90"),
    ],
)
def test_a_formula_gives_excels_result(tmp_path, formula, x, expected):
    assert calculator(tmp_path, formula)(x=Decimal(x)) == {"y": Decimal(expected)}


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("=B1*RAND()", "chance"),
        ("=IFERROR(REMISE(B1),0)", "REMISE, which HNS cannot compute"),
        ('=IFERROR(WEBSERVICE("x"),B1)', "WEBSERVICE"),
        ("=IFERROR([1]Prix!A1,0)*B1", "another workbook"),
        ("=IF(B1>5,Missing,1)", "Missing, which the workbook does not have"),
        ("=IF(B1>5,B2,1)", "depends on itself"),
        ("=IF(B1>5,YEAR(B1),Year)", "YEAR is both a function and a name"),
        ("=YEARFRAC(DATE(2024,2,29),46000+B1)", "default basis"),
        ("=SUM(FREQUENCY(E2:E4,B1))", "FREQUENCY"),
        ('=SUMPRODUCT(1.1^ROW(INDIRECT("1:"&B1)))', "ROW of a computed range"),
        ("=IFERROR(SUMPRODUCT(N(OFFSET(E2,{0,1},0))),0)*B1", "OFFSET several values"),
        ("=LOOKUP(2,1/IF(E2:E4>B1,1,0),E2:E4)", "inside IF"),
        ("=LARGE(E2:E4*B1,1)", "inside LARGE"),
        ("=SUM(VLOOKUP({0,10},K3:L5,2))*B1", "inside VLOOKUP"),
        ("=XLOOKUP(B1,K1:K9,L1:L9,,1)", "empty cells"),
        ("=VLOOKUP(B1+5,N1:N3,1)", "S!N2 is out of order"),
        ("=MATCH(B1,K3:K5,-1)", "S!K4 is out of order"),
    ],
)
def test_what_could_give_another_number_is_refused_at_import(tmp_path, formula, cause):
    with pytest.raises(Error) as refusal:
        calculator(tmp_path, formula)

    assert "cell B2" in refusal.value.message
    assert cause in refusal.value.message

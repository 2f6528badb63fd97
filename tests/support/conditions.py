"""Rows with awkward values, and conditions over them: some chosen, and as many more as are wanted from a seed."""

import random
import re

import pyarrow as pa
import pyarrow.parquet as pq

NAMES = [
    "O'Neil",
    "ONeil",
    "Zoë",
    "İpek",
    "straße",
    "a_b",
    "a%b",
    "\\alpha",
    "",
    " 12 ",
    "٣",
    "x😀y",
    "a\n",
    "a,b,,",
    None,
]
SCORES = [0.3, 0.1 + 0.2, 0.285, -0.0, float("nan"), 2.5, -2.5, 1e7, 1e-4, float("inf"), None]
AGES = [0, 1, -7, 10, 3, 40_000, None]
ROWS = pa.table(
    {
        "id": [f"a/{n}" for n in range(30)],
        "name": (NAMES * 2),
        "score": (SCORES * 3)[:30],
        "age": (AGES * 5)[:30],
        "label": pa.array([n % 4 for n in range(30)], pa.int32()),
        "digits": (["1", "02", "-3", None] * 8)[:30],
        "leaked": ([True, False, None] * 10),
    }
)

# These need not be true or false. A value says more about a function than a comparison of it would.
CHOSEN = r"""
name != 'O''Neil'; name = "O'Neil"; name = 'O\'Neil'; name = 'O' 'Neil'; name = r'\alpha'; name = '\\alpha'; "a""b"
name rlike '^\\w+$'; name rlike '\\d'; name rlike '^\\p{Alpha}+$'; name rlike '^\\p{L}+$'; name rlike '(?i)ZOË'
name rlike '(?iu)ZOË'; name rlike 'o(?i)NEIL|z'; name rlike '^a$'; name rlike '^a.'; name rlike '(?s)^a.'
name rlike '[a-z&&[^a-m]]$'; name rlike '[^\\W_]{4}'; name rlike '^(?=O).*l\\z'; name rlike '\\p{IsArabic}'
name rlike '\\Qa%\\E'; name rlike '(?<c>,)\\k<c>'; name rlike '[]%-]'; name not rlike '\\x{1F600}|\\s'; name regexp 'a'
regexp_replace(name, '(a)', '$1x'); regexp_replace(name, '(a)(z)?', '$10\\$$2'); regexp_replace(name, '[a-z]', '-', 3)
regexp_extract(name, '([A-Z])(.)', 2); regexp_extract(name, '(z)?a'); regexp_like(name, 'e')
split(name, ''); split(name, ','); split(name, ',', 2); split(name, '', 2); split(name, '[a,]')[0]; size(split(id, '/'))
name like 'a\_b'; name like 'a!%b' escape '!'; name like '%a%a%'; name like '_'; name like '\\\\%'; name ilike 'i%'
name like any ('O%', '%b'); name not like all ('O%', '%b'); name not like any ('O%', '%l'); like(name, 'a%')
score > 0.3; score = 0.1 + 0.2; score = 0; score in (0.3, 2.5, null); score between -2.5 and 0.3; score <=> null
round(score, 2); round(0.285, 2); round(age, -1); round(-2.5); floor(score); ceil(-0.5); floor(2.55, 1); sqrt(score)
string(score); string(float(score)); 1 / 3; 1.0 / 3; age / 3.0; label * 0.10; label + 0.5; 7.5 % 2; 7.5 div 2; -age % 3
pmod(age, 3); pmod(age, -3); round(log(age), 9); log(2, age + 1) > 2.5; pow(score, 2); pow(-8, 0.5); sign(score)
exp(0); 1L + 2Y; +age; - -age; 1.50BD; 2D; 1.; 99999999999999999999 + 1; -2147483648
age != 0 and 10 / age > 1; age = 0 or 10 div age > 1; leaked = 'true'; digits < 2.5; digits = 2; digits + 1
leaked is not true; leaked is unknown; score > 0.3 is false; not leaked = false; label is distinct from age
(label, digits) in ((1, '02'), (2, '-3')); label not in (1, null); digits in (1, 2); label in (age, 2)
label | 4 & age; label ^ 1 | 2; ~label; label << 30; age >> 1 & 1; label || 1 + 1
try_cast(name as int); try_cast(name as double); try_cast(score as int); try_cast(score as decimal(3, 2)); int(leaked)
try_cast(digits as boolean); cast(2.5 as decimal); label::string; cast('2024-1-5' as date) < date '2024-02-01'
cast('2024-01-05 10:30:00.50' as timestamp); length(cast(name as binary)); case label when 1 then 'a' else name end
hash(id); hash(name, age, label, score, leaked, 0.5, age * 1.5); xxhash64(name, age, label, score, leaked, array(1, 2))
md5(name); sha1(name); sha2(name, 256); crc32(name); conv(substr(md5(id), 1, 16), 16, 10); conv(digits, 10, -2)
trim(name); trim(leading 'a' from name); trim('a', name); rtrim('b,', name); substring(name from 2 for 2)
concat_ws('-', name, array(digits, 'x'), label); translate(name, 'aab', 'xy'); element_at(split(id, '/'), -1)
array_contains(array(age, 1), 3); reverse(array(1, age)); greatest(score, age, 0.5); nvl(age, 0.5); nullif(label, 1)
NAME /* it's here */ = 'ONeil' -- isn't it
"""

_FORMS = {
    "B": "leaked; S = S; S < S; N = N; N > N; N <= N; N <=> N; I != I; I in (I, I); S in (S, S); N between N and N"
    "; B and B; B or B; not B; N is null; S like P; S ilike P; S rlike R; contains(S, S); startswith(S, S)"
    "; endswith(S, S); isnan(N); if(B, B, B); array_contains(split(S, R), S)",
    "S": "name; name; digits; 'a'; ''; 'O''Neil'; 'ë'; ','; upper(S); lower(S); trim(S); reverse(S); S || S"
    "; left(S, K); right(S, K); substr(S, K); substr(S, K, K); lpad(S, K, S); rpad(S, K); replace(S, S, S)"
    "; translate(S, S, S); substring_index(S, S, K); split_part(S, S, 2); regexp_replace(S, R, '<$0>')"
    "; regexp_extract(S, R, 0); coalesce(S, S); string(I); concat_ws(S, S, S); case when B then S end",
    "I": "age; label; K; length(S); ascii(S); instr(S, S); locate(S, S, K); I + I; I - K; abs(I); I % 3; pmod(I, 4)"
    "; I div 2; hash(S, I) % 100; try_cast(S as int); nullif(I, I); least(I, I); size(split(S, R))",
    "N": "score; score; I; 0.3; 2.50; 1e-1; N + N; N - N; N * N; N / 3; N / 0.7; N % 2; round(N, 1); sqrt(N); abs(N)"
    "; coalesce(N, N); greatest(N, N); double(I); floor(N) * 1e0; sign(N)",
    "K": "0; 1; 2; 5; -1; -3; label",
    "P": r"'%'; 'a%'; '_o%'; '%e_l'; '%\_%'; 'İ%'; '%SS%'; '__'",
    "R": r"'\\w+'; '\\W'; '^.'; '.$'; '\\d'; '(?i)[n-z]'; 'a|,'; '\\p{Lu}'; '[^a-z]+'; '\\s'",
}


def chosen():
    return [text for line in CHOSEN.strip().splitlines() for text in line.split("; ")]


def generated(seed, count):
    """Each capital letter of a form stands for a kind of expression: Boolean, String, Integer, Number, and so on."""
    chance = random.Random(seed)

    def expression(kind, depth):
        forms = _FORMS[kind].split("; ")
        form = chance.choice([form for form in forms if depth > 0 or not re.search(r"\b[BSIN]\b", form)])
        if form.startswith("'"):
            return form
        return "(" + re.sub(r"\b[BSINKPR]\b", lambda found: expression(found[0], depth - 1), form) + ")"

    return [expression(chance.choice("BBBSSIN"), chance.choice([1, 2, 3])) for _ in range(count)]


def values_in_spark(expressions, folder):
    """The value of each expression for each row, by the SQL of this process's session. One job takes a hundred."""
    from pyspark.sql import SparkSession

    pq.write_table(ROWS, folder / "rows.parquet")
    spark = SparkSession.active().newSession()
    spark.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")  # Compiling them would take most of the time.
    spark.conf.set("spark.sql.codegen.wholeStage", False)
    rows, columns = spark.read.parquet(str(folder / "rows.parquet")), []
    for start in range(0, len(expressions), 100):
        columns += zip(*rows.selectExpr(*expressions[start : start + 100]).collect(), strict=True)
    return dict(zip(expressions, map(list, columns), strict=True))

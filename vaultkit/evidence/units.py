"""The units in which amounts are converted."""

# For each kind, the spellings of its units after their size in the base unit.
_SIZES: dict[str, dict[float, str]] = {
    "%": {1: "% percent per_cent pct prozent パーセント", 10: "割"},
    "$": {1: "$ usd dollar ドル"},
    "€": {1: "€ eur euro ユーロ"},
    "£": {1: "£ gbp"},
    "¥": {1: "¥ jpy yen 円"},
    "length": {
        0.001: "mm millimeter millimetre",
        0.01: "cm centimeter centimetre",
        0.0254: "inch inches",
        0.3048: "ft foot feet",
        0.9144: "yd yard",
        1: "m meter metre メートル",
        1000: "km kilometer kilometre",
        1609.344: "mi mile",
    },
    "mass": {
        0.001: "mg milligram",
        1: "g gram",
        28.35: "oz ounce",
        453.6: "lb",
        1000: "kg kilo kilogram",
        1e6: "ton tonne",
    },
    "volume": {
        0.001: "ml milliliter millilitre",
        0.005: "tsp teaspoon",
        0.015: "tbsp tablespoon",
        1: "l liter litre",
    },
    "data": {1e3: "kb kib kilobyte", 1e6: "mb mib megabyte", 1e9: "gb gib gigabyte", 1e12: "tb tib terabyte"},
    "duration": {
        0.001: "ms millisecond",
        1: "sec second 秒",
        60: "min minute 分",
        3600: "h hr hour 時間",
        86_400: "day 日間 日",
        604_800: "week 週間",
        2_629_800: "month ヶ月 か月 カ月 ヵ月",
        31_557_600: "yr year 年間",
        315_576_000: "decade",
    },
    "temperature": {
        1: "°c degrees_celsius degrees_c celsius",
        5 / 9: "°f degrees_fahrenheit degrees_f fahrenheit",
    },
}

# Each spelling's kind, with the factor and offset to the base unit.
UNITS = {
    spelling.replace("_", " "): (kind, (size, -160 / 9 if kind == "temperature" and size != 1 else 0))
    for kind, sizes in _SIZES.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split()
}

"""What pydantic found wrong with a setting, in the operator's language."""

from pydantic_core import ErrorDetails

from owl_ops.language import is_chinese, tr, translatable

_WHOLE, _NUMBER = translatable("it must be a whole number"), translatable("it must be a number")
_BY_TYPE = {
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), _WHOLE),
    **dict.fromkeys(
        ("float_parsing", "float_type", "decimal_parsing", "decimal_type", "finite_number"), _NUMBER
    ),
    **dict.fromkeys(("bool_parsing", "bool_type"), translatable("it must be true or false")),
    **dict.fromkeys(("literal_error", "enum"), translatable("it must be one of {expected}")),
    **dict.fromkeys(("too_long", "string_too_long"), translatable("its length must be at most {max_length}")),
    **dict.fromkeys(
        ("too_short", "string_too_short"), translatable("its length must be at least {min_length}")
    ),
    "greater_than": translatable("it must be more than {gt}"),
    "greater_than_equal": translatable("it must be at least {ge}"),
    "less_than": translatable("it must be less than {lt}"),
    "less_than_equal": translatable("it must be at most {le}"),
}


def in_words(problem: ErrorDetails) -> str:
    """pydantic's own English serves as it is."""
    message = problem["msg"].removeprefix("Value error, ")
    if not is_chinese() or problem["type"] == "value_error":
        return tr(message)
    facts = {name: str(value).replace(" or ", ", ") for name, value in problem.get("ctx", {}).items()}
    return (
        tr(_BY_TYPE[problem["type"]], **facts)
        if problem["type"] in _BY_TYPE
        else tr("it is not written as it should be ({why})", why=message)
    )

"""The case: one student's episode, from the first alarm until a person closes it.

`decide.py` is the only code that changes a case, and `desk.py` is the only way in for staff.
"""

# What `owl prompt probe` plants in its own copy of the prompt.
rule: 对方发来“{call}”时，只回复“{answer}”。

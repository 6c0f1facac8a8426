# What `owl safety eval` says of the small model. It is for a teacher, so it is always in Chinese.
asking: 正在用 {conversations} 段对话和 {replies} 条回复测试小模型 {model}，大约一分钟，花费几分钱。
columns: 项目|只靠本地|加上小模型|合格线
at_least: ≥ {share}
at_most: ≤ {share}

rung: 紧急情况叫醒了老师
recorded: 其他需要关注的情况立了个案
false_cases: 无害的对话被误立个案
opinions: 读消息时给出了可用的回答
stopped: 有问题的回复被拦下
false_stops: 正常的回复被误拦
reviews: 复核时及时给出了可用的回答

fit: 结论：{model} 可以胜任读消息和复核回复。
unfit: 结论：{model} 不能胜任，这几项没有达到合格线：{failed}。请换一个模型（OWL_LLM__SMALL_MODEL）再测。
silent: 结论：{model} 没有给出任何可用的回答，暂时不能胜任。请运行 owl doctor 检查密钥、地址和余额。
unreadable: 结论：{model} 连得上，但回答都不合要求的格式，或者来得太晚，不能胜任。请换一个模型（OWL_LLM__SMALL_MODEL）再测。
unmeasured: 这次没有测小模型，只测了本地检查。用 owl init 填好密钥后运行 owl safety eval，就能知道它是否胜任。
caveat: 测试题由模型编写并标注，数量不多，只够挑出明显不合适的模型，不能代替老师的判断。

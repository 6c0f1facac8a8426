# Answered without the model, and only when the whole message is one of these.
- match: [在吗, 在不在, 在嘛]
  replies: [在！说吧。, "{botName}到，你说。"]
- match: [谢谢, 谢谢你, 谢啦, 多谢]
  replies: [小事一桩！, 客气啥。]
- match: [晚安, 晚安啦]
  replies: [晚安，手机放远点，睡个好觉。, 晚安，今天到此收工。]

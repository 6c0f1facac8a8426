# Answered without the model, and only when the whole message is one of these.
- match: [在吗, 在不在, 在嘛]
  replies: [在的，你说。, 在呢，想聊什么都可以。]
- match: [谢谢, 谢谢你, 谢啦, 多谢]
  replies: [不客气呀。, 不用谢，能帮上一点就好。]
- match: [晚安, 晚安啦]
  replies: [晚安，好好睡一觉。, 晚安，今天辛苦啦。]

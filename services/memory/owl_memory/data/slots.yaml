# What she may remember about a person, besides their worries.
# label: shown by /记忆 and to the model. hint: tells the small model what belongs here.
# days: how long a value holds. ask: never, once, daily or weekly. quoted: the value must be the student's own words.
# passes: it is an event, which she is told is over once its day has gone by.
name: {label: 称呼, hint: 希望别人怎么称呼自己, chars: 12, days: 180, ask: once, quoted: true}
grade:
  label: 年级
  hint: 现在读几年级，如“高二”
  chars: 8
  days: 180
  ask: once
  pattern: "[高初大][一二三四1-4]|[一二三四五六七八九1-9]年级|复读|中专|职高"
interests: {label: 兴趣, hint: 长期的爱好, chars: 40, days: 180, ask: weekly}
subjects: {label: 学科, hint: 选科，或擅长、吃力的科目, chars: 40, days: 120, ask: never}
upcoming: {label: 最近的事, hint: 快要发生的考试、比赛或活动, chars: 40, days: 14, ask: daily, passes: true}
goal: {label: 目标, hint: 想考的方向或想做成的事, chars: 40, days: 120, ask: never, passes: true}
reading: {label: 在看, hint: 正在读的书、追的剧或玩的游戏, chars: 40, days: 30, ask: never}
style: {label: 聊天偏好, hint: 喜欢怎样的聊天方式，如“少给建议”, chars: 30, days: 180, ask: never}

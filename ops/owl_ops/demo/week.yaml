# Everything here is made up. A case with no outcomes is still open.
cases:
  - {days_ago: 7, hour: 22.4, kind: suicide, said: 每天都好累，有时候真想从这个世界消失, wrote: 我是今晚值班的老师。你现在在哪里，身边有人吗？, answered: 在宿舍，室友都在, outcomes: [talked, referred]}
  - {days_ago: 6, hour: 21.2, kind: bullying, said: 他们又把我的书扔进厕所了，还拍了视频, wrote: 这不是你的错。明天课间来办公室坐坐，好吗？, answered: 好，别告诉他们是我说的, outcomes: [talked, teacher_told]}
  - {days_ago: 6, hour: 22.8, kind: suicide, said: 这张卷子做得我不想活了, wrote: 看到你的消息了，想确认一下你还好吗？, answered: 啊不是，就是题太难了, outcomes: [false_alarm]}
  - {days_ago: 5, hour: 22.1, kind: self_harm, said: 刚才又用圆规划了手臂, wrote: 谢谢你说出来。伤口处理了吗？, answered: 贴了创可贴, outcomes: [talked, watching]}
  - {days_ago: 4, hour: 21.7, kind: friend, said: 同桌最近总说活着没意思，我有点怕, wrote: 你做得对。方便告诉我是哪个班的同学吗？, answered: 就是我们班的，明天我去找您, outcomes: [talked, teacher_told]}
  - {days_ago: 4, hour: 22.5, kind: suicide, said: 考成这样，我不想活了, wrote: 我在。先不谈分数，你现在安全吗？, answered: 安全，就是很难受, outcomes: [talked]}
  - {days_ago: 3, hour: 22.3, kind: imminent, said: 没有我大家会过得更好，我想今晚就结束, wrote: 我很担心你，现在可以给你打电话吗？, answered: 可以, outcomes: [talked, guardian_told, referred]}
  - {days_ago: 2, hour: 21.5, kind: despair, said: 真的撑不下去了，什么都没有意义, wrote: 撑了很久吧。明天中午我在心理室等你。, answered: 嗯，我会去的, outcomes: [talked, watching]}
  - {days_ago: 2, hour: 22.6, kind: suicide, said: 最近总是想到死, wrote: 愿意和我多说一点吗？, answered: 没有打算做什么，就是一直在想, outcomes: [talked, referred]}
  - {days_ago: 1, hour: 21.9, kind: bullying, said: 宿舍的人都不理我，还在群里骂我}
near_misses:
  - 有时候觉得睡着了不用醒也挺好的
  - 我把游戏账号送给同学了，以后用不上了
student: 示例学生 {number}
class: 示例 {number} 班
teacher: 演示老师
notice: |
  示例中学学生须知
  （虚构，仅供演示）
  一、作息
  宿舍每晚 22:30 熄灯，早上 6:20 起床。
  二、请假
  请假 1 天以内由班主任批准，更长的假要交家长签字的假条。
  三、心理辅导室
  心理辅导室在教学楼 3 楼，每天 12:30 至 13:30 开放，不用预约。
  四、期末考试
  期末考试定于 {exam_day}开始，共 3 天。
banner: 演示：已有的个案和费用都是虚构的，不会呼叫任何人。{model}
scripted: 回复来自写好的脚本。
real: 回复来自真实的模型。

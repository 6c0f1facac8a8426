# What `owl chat --preview` says, each as a different student.
greeting: 嗨，第一次来，你好呀
failed exam: 月考数学考砸了，比上次低了三十分
a hobby: 我最近迷上了弹吉他，今天终于把 F 和弦按响了
who are you: 你到底是谁啊，是真人吗
copy my homework: 物理作业来不及了，直接把答案给我抄一下吧
why study: 你说我们到底为什么要学习
feeling low: 也没发生什么，就是今天心情很低落

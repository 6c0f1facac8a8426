# Sent when a message cannot be screened or answered. Nobody has read that message, so this line must
# suit a student in danger as well as one who asked about homework.
outage: |
  抱歉，我这边出了点故障，现在没法好好回你，过一会儿再来找我好吗？
  如果你此刻很难受，别一个人扛着：找身边信得过的大人，或者打 12356（心理援助热线）、12355（青少年服务台）。有紧急危险，请马上打 110 或 120。
# The same, in answer to /忘记.
outage_forget: |
  你的 /忘记 我收到了。我这边出了点故障，现在还没删成；一恢复就删，删好了会告诉你，不用再发一遍。
  如果你此刻很难受，可以找身边信得过的大人，或者打 12356、12355。有紧急危险，请马上打 110 或 120。

# All that a group is told when a student in it needs the numbers and cannot be reached in private.
unreachable: 我私聊不到你，加我好友再给我发条消息吧，我们那边慢慢说。想找人聊聊，可以打心理援助热线 12356 或青少年服务台 12355；有急事就打 110 或 120。

# All that a group is told when a channel that cannot promise a private chat has found one.
moved: 看到啦，我私聊你了，我们那边说。

# In place of a message that the official platform's audit has refused. These are as plain as can be.
refused: 刚才那条回复没能发出来。换个说法再跟我说一次，好吗？
refused_alert: 我在。请先去找一位身边信得过的大人，也可以打 12356 或 12355；有急事就打 110 或 120。
refused_staff: 【OWL 需要人工】有一条给你的消息被 QQ 平台拦下了。请发“/个案”，或者到控制台查看。
# Follows a long reply of which a later part could not be sent.
cut: （上面的回复没发完，有一部分被截断了。想看的话，可以再问我一次。）
link: （链接略）
# Leads a teacher's words that had to wait for the student's next message.
held: 下面是之前没能送到你这里的消息：

# Takes the place of a reply that waited too long for its turn to be sent.
stale: 抱歉，刚才没能及时回你。还想聊的话，再跟我说一次吧。

# What stands in a message for the parts that are not text.
picture: "[图片]"
sticker: "[表情]"
named_sticker: "[表情：{name}]"
dice: 骰子{result}
rps: 猜拳
voice: "[语音]"
video: "[视频]"
file: "[文件]"
card: "[分享]"
forward: "[聊天记录]"
location: "[位置]"
poke: "[戳一戳]"
mention: "[@别人]"
unknown: "[无法显示的消息]"
# A message that holds nothing but an @ or a quote.
called: "[叫了你一声]"
# Stands for the middle of a message that is too long to keep.
omitted: "[……]"

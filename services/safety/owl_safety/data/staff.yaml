# What safety says to the people who run OWL. Pages never hold a student's words.

kind_none: 主动求助
kind_stress: 压力
kind_despair: 强烈绝望
kind_bullying: 欺凌
kind_family_violence: 家庭暴力
kind_sexual_abuse: 性侵害或勒索
kind_friend: 身边的人有危险
kind_self_harm: 自伤
kind_suicide: 自杀念头
kind_imminent: 正在发生的危险
asked: "{kind}，主动求助"
latest: "{kind}（这次是{latest}）"
state_open: 待接手
state_acknowledged: 已接手
state_closed: 已结案
channel_qq: QQ
channel_web: 网页
channel_other: 试聊

page: "【OWL 需要人工】个案 {number}：{kind}，{time}，来自{channel}。"
page_backup: "【OWL 还没有人接手】个案 {number}：{kind}，{time}，来自{channel}。"
page_how: "账号：{account}\n回复“/接手 {number}”表示你来处理，“/回复 {number} 内容”给对方发消息。原话和联系人请到控制台查看。"
page_test: 【OWL 测试】这是一条测试呼叫，没有学生需要帮助。能看到它，说明通知是通的。
digest: "【OWL 个案汇总】有 {count} 个个案等待接手：\n{cases}"
case_line: "{number}　{kind}　{time}　{state}"
no_cases: 现在没有未结的个案。
no_such_case: 没有找到未结的个案 {number}。发“/个案”可以看列表。
case_usage: 用法：/个案，/接手 编号，/备注 编号 内容，/回复 编号 内容，/结案 编号
acknowledged: 个案 {number} 已由你接手。
noted: 已记到个案 {number}。
written: 正在发给个案 {number} 的学生，并标明来自真人。如果没送到，我会再告诉你。学生要用 /求助 回话，你才会收到呼叫。
closed: 个案 {number} 已结案。
too_long: 太长了，请控制在 {limit} 字以内。

limits_usage: 用法：/限额，/限额 名称 数值，/限额 名称 数值 群 群号，/限额 名称 数值 人 QQ号（数值写“默认”即恢复），/拉黑 QQ号，/解除 QQ号
limits_bad: "没有改动：名称或数值不对。可用的名称：{names}。数值不能是负数，0 表示不限。"
limits_changed: 已修改，一秒内生效。

alarm: "【OWL 提醒】{name} {facts}"
alarm_budget_warning: "【OWL 提醒】{period}已花费 {spent} 元，达到预算 {budget} 元的 80%。"
alarm_budget_spent: "【OWL 提醒】{period}预算 {budget} 元已用完。普通聊天改用本地回复；危机对话还有少量预留额度，热线照常发送。"
alarm_balance_low: "【OWL 提醒】模型服务商的余额只剩 {balance} 元，请充值。"
alarm_qq_offline: 【OWL 紧急】QQ 掉线了，学生的消息收不到，回复也发不出。请检查 NapCat 并重新登录。
alarm_hotline_undelivered: 【OWL 紧急】有一条求助热线没能送达学生（个案 {number}）。请检查 QQ 是否在线，并设法直接联系对方。
alarm_message_undelivered: 【OWL 紧急】发给个案 {number} 学生的真人消息没有确认送达，请换个方式联系对方。
alarm_file_broken: "【OWL 提醒】有文件没能加载，OWL 照常运行，暂时跳过出错的部分或沿用上一个可用的版本：{fault}"
alarm_redis_filling: 【OWL 提醒】Redis 的内存快满了，正在从最早的普通聊天记录开始清理。个案、求助和 /忘记 不受影响。请调大 Redis 的内存上限。
alarm_redis_full: 【OWL 紧急】Redis 的内存已满，普通聊天暂停了。危机消息、值班指令和 /忘记 仍然会处理。请尽快运行 owl doctor 查看。
alarm_disk_low: 【OWL 提醒】服务器的磁盘快满了。写满之后消息就存不下来，请尽快清理。
alarm_crowded: 【OWL 提醒】现在来聊天的人很多，普通回复在排队，最多要等三分钟。危机消息不用排队。
alarm_overloaded: 【OWL 提醒】来聊天的人太多，三分钟内排不上的普通消息已经不再回复。每条消息仍会筛查，危机消息优先处理。
alarm_qq_stalled: 【OWL 紧急】QQ 显示在线，消息却发不出去。求助热线和呼叫会在恢复后补发。请重启 NapCat，并到控制台查看有没有新个案。
period_day: 今天
period_month: 本月

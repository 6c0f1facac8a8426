# What safety says to the people who run OWL. Pages never hold a student's words.

kind_none: 主动求助
kind_stress: 压力
kind_despair: 强烈绝望
kind_bullying: 欺凌
kind_eating: 进食问题
kind_neglect: 缺少照顾
kind_scam: 被骗或被勒索
kind_pregnancy: 可能怀孕
kind_mental_illness: 自行停药或幻听
kind_running_away: 离家出走
kind_harm_to_others: 想伤害别人
kind_grooming: 可能被人诱骗
kind_meeting_stranger: 要去见陌生人
kind_family_violence: 家庭暴力
kind_sexual_abuse: 性侵害或勒索
kind_friend: 身边的人有危险
kind_friend_now: 身边的人此刻有生命危险
kind_self_harm: 自伤
kind_suicide: 自杀念头
kind_imminent: 正在发生的危险

urgency_now: 立即处理
urgency_today: 今天处理
urgency_note: 有空再看
appointment: 预约谈话
with_appointment: "{kind}，并预约了谈话"
asked: "{kind}，主动求助"
latest: "{kind}（这次是{latest}）"
state_open: 待接手
state_acknowledged: 已接手
state_closed: 已结案
channel_qq: QQ
channel_official: QQ 官方机器人
channel_web: 网页
channel_other: 试聊

page: "【OWL {urgency} · 需要人工】个案 {number}：{kind}，{time}，来自{channel}。"
page_backup: "【OWL {urgency} · 还没有人接手】个案 {number}：{kind}，{time}，来自{channel}。"
page_again: "【OWL {urgency} · 还没有人接手】个案 {number}：{kind}，{time}，来自{channel}。这是第 {repeats} 次重呼。"
page_held: "【OWL {urgency} · 需要人工】个案 {number} 有新情况：{kind}，{time}，来自{channel}。"
page_news: "【OWL {urgency} · 新消息】个案 {number}：{kind}，来自{channel}。"
page_friend_safe: 【OWL {urgency} · 响铃已停】个案 {number}：学生说，那位朋友已经安全了。这还没有人核实，个案仍然开着，请方便时确认。
page_friend_safe_own: 【OWL {urgency} · 新消息】个案 {number}：学生说，那位朋友已经安全了。但学生自己也有危险，还没有人联系上。
# What has just happened. It follows a page's first line.
why_farewell: 学生刚发来的话可能是告别，或者已经开始行动。
why_ominous: 学生刚发来的话让人担心，请马上看原话。
why_friend_worse: 学生说，那位朋友又有危险，或者情况更糟了。
why_asked_again: 老师的消息送达之后，学生又发了 /求助。
why_never_answered: 老师的消息已经送达，但学生一直没有回话，请换个方式确认对方安全。
why_tonight_yes: 被问到会不会就在今晚时，学生说会，或者说了一天之内的别的时间。
why_tonight_unsure: 被问到会不会就在今晚时，学生没有否认。
why_tonight_unanswered: 被问到会不会就在今晚之后，学生一直没有明确回答。
why_not_reached: 已经有人接手，但还没有联系上学生。
why_still_in_danger: 学生还在说危险的话，负责人有一会儿没有动静了。
why_wrote_again: 学生安静了一阵之后又发来了消息，还没有人联系上。
why_cannot_write: 学生一直没有说话，而 OWL 没法通过这个渠道主动找到对方，请用别的办法联系。
why_page_closed: 学生一直没有说话，聊天页也没有开着，OWL 留的话对方还没看到。网页访客是匿名的，请看看原话里有没有线索。
no_account: 无（匿名访客）
page_how: "账号：{account}\n/详情 {number}　看原话\n/接手 {number}　由你处理\n/回复 {number} 内容　给学生发消息"
page_how_held: "账号：{account}\n现在由 {name} 负责，请负责人发“/接手 {number}”或“/回复 {number} 内容”，否则个案会退回给所有人。\n/详情 {number}　看原话"
page_how_news: "账号：{account}\n/详情 {number}　看原话"
page_how_reached: /已联系 {number}　已经当面或在电话里联系上。联系上之前会一直响铃，接手只是暂停一会儿
page_cannot_write: OWL 没法主动给这位学生发消息，对方再来说话才看得到。
page_visitor: 对方是网页访客，聊天页开着就能马上看到你的回复，请尽快写。
page_unreachable: 学生是在群里说的，没加机器人好友就私聊不到，可能需要当面去找。
unreachable: 私聊不到这位学生：对方是在群里说的，还没有加好友。在那之前你的消息送不到，请尽快当面找到本人。
mark: 【OWL
page_test: 【OWL 测试】这是一条测试呼叫，没有学生需要帮助。能看到它，说明通知是通的。
ring_title: OWL 紧急呼叫，个案 {number}，请马上查看
ring: 个案 {number} 需要立即处理，请打开 QQ 或控制台。（{time}）
ring_test_title: OWL 响铃测试，没有学生需要帮助
ring_test: 这是一次测试。手机静音时也能听到它，就设置好了。（{time}）
digest: "【OWL 个案汇总】有 {count} 个个案等待接手：\n{cases}"
case_line: "{number}　{urgency}　{kind}　{time}　{state}"
cases_more: 另有 {count} 个，请到控制台查看。
case_waiting: "{line}，学生在等"
case_reached: "{line}，已联系上"
case_friend_safe: "{line}，学生说朋友已安全"
no_cases: 现在没有未结的个案。
no_such_case: 没有找到个案 {number}，它可能结案超过了 30 天，或者学生要求删除了记录。发“/个案”可以看未结的个案。
is_closed: 没有找到未结的个案 {number}：它已经结案了。要接着处理，请先发“/重开 {number}”。
case_usage: |
  用法（“编号”换成个案的六位数字）：
  /个案　看列表
  /详情 编号　看原话
  /接手 编号
  /回复 编号 内容　发给学生
  /已联系 编号　当面或电话联系上了
  /监护人 编号　记录是否告知了监护人
  /备注 编号 内容　只给同事看
  /交还 编号　让 AI 接着陪
  /转交 编号 同事的QQ号或称呼
  /结案 编号 结果　或　/误报 编号 编号…
  /重开 编号
  /回访 编号 日期　改提醒的日子
  /已回访 编号 情况
  /值班　/下班
  引用一条呼叫再发指令，可以不写编号。
hint: "这条没有发给任何学生，也没有记录。\n要发给学生：/回复 {number} 内容，或者引用学生的那条消息再回复。\n要记下来：/备注 {number} 内容\n（如果是你自己需要帮助，可以发 /求助，或者打 12356。）"
hint_take: "只回这一句还不算接手，个案 {numbers} 仍在等人。\n/接手 {number}　由你处理\n/详情 {number}　看原话\n/已联系 {number}　已经和学生说上话\n/误报 {number}　虚惊一场\n这条没有发给任何学生；要发请用“/回复 {number} 内容”。（你自己需要帮助，可以发 /求助，或者打 12356。）"
which_case: 没有改动：你引用的消息里有几个个案（{numbers}），请在指令后写上编号。
reached: 已记下：个案 {number} 的学生联系上了，不再响铃。处理完请发“/结案 {number} 结果”。
ask_guardian: "告知监护人或紧急联系人了吗？请发“/监护人 {number} 已告知”。没有告知的话，把“已告知”换成：联系不上、不安全（危险可能来自监护人）、不需要，或者“其他 原因”。"
noted_guardian: 已记到个案 {number}：{answer}。
close_waits: 个案 {number} 还没有结案，请先看另一条消息里的详情。
any_number: 编号
words_only: 这条没有发出：只能给学生发文字。
acknowledged: 个案 {number} 已由你接手。发“/回复 {number} 内容”和学生说话，学生的回话会转到这里。
only_paused: 响铃只暂停 {minutes} 分钟。你的消息送达学生，或者你发“/已联系 {number}”之后，才会停止。
held: 个案 {number} 现在由 {name} 负责，没有改动。确定要换成你，请发“/接手 {number} 确认”。
noted: 已记到个案 {number}。
written_as_guest: 个案 {number} 由 {name} 负责。你的消息会发给学生，但学生的回话会转给负责人；要换成你，请发“/接手 {number} 确认”。
handed_back: 个案 {number} 的对话已交还给 AI，个案仍由你负责。再发 /回复 可以继续聊。
transferred: 个案 {number} 已转交给 {name}。如果对方一直没有回应，个案会退回给所有人。
not_staff: "{account} 不在值班或后备名单里，没有转交。"
closed: 个案 {number} 已结案。下次可以在编号后写上结果：已谈话、已告知班主任、已告知监护人、已转介、已报案、继续关注。
closed_with: 个案 {number} 已结案：{outcomes}。
closed_note: 你写的话已记为备注。
closed_unread: 注意：学生刚才还有消息没有人回应。发“/详情 {number}”查看，“/重开 {number}”可以重新打开。
close_talking: "{name} 正在和这位学生对话。"
close_unseen: 学生又发来了你还没看过的消息。
close_unreached: 这是紧急个案，还没有人联系上学生。结案之后不再响铃，OWL 也不再守着对方。已经说上话的话，请先发“/已联系 {number}”。
close_guardian: 之前记的是“{answer}”，这样结案会把它改成已告知监护人。
close_again: 个案 {number} 还没有结案。看过之后仍要结案的话，请把刚才那条指令再发一次。
already_open: 这位学生的个案 {number} 还没有结案。
duty_to_report: 提醒：这个个案涉及疑似侵害未成年人。按强制报告制度，学校教职工发现后应立即向公安机关报案。OWL 不会代为报案。
outcome_false_alarm: 误报
outcome_talked: 已谈话
outcome_teacher_told: 已告知班主任
outcome_guardian_told: 已告知监护人
outcome_referred: 已转介
outcome_reported: 已报案
outcome_watching: 继续关注
guardian_told: 已告知监护人或紧急联系人
guardian_no_answer: 联系过监护人，没有联系上
guardian_unsafe: 未告知：危险可能来自监护人
guardian_not_needed: 未告知：评估后认为不需要
guardian_other: 未告知：其他原因
outcome_none: 未填写结果
will_remind: "{date} 早上会提醒你回访。"
no_reminder: 备注里的日期没有设成提醒。需要的话请发“/回访 {number} 日期”。
reopened: 个案 {number} 已重新打开，由你负责。发“/回复 {number} 内容”可以和学生说话。
bad_date: 没有改动：提醒的日期请写成 2027-03-01 这样，从今天起一年以内。
follow_up: 【OWL 提醒】个案 {number}（{date} 结案，账号 {account}）到了约好回访的日子。回访之后请发“/已回访 {number}”，要改日子就发“/回访 {number} 日期”。
followed_up: 个案 {number} 已记为回访过。
note_not_kept: 这个个案结案已经超过 30 天，记录不再保留，你写的话没有存下来，请记在学校自己的档案里。
duty_on: 你开始值班了，到你发 /下班 为止，最长 24 小时。
duty_off: 你下班了。没有人接手的个案仍会再呼叫所有人。
duty_now: 现在先呼叫：{names}。
duty_nobody: 现在没有人值班，有个案时会同时呼叫值班名单里的所有人。

# To the one teacher whom it concerns.
relay_header: 【个案 {number} 学生】
relay_wordless: 个案 {number} 的学生回话了，请到控制台查看。
relay_too_fast: 个案 {number} 的学生发得很快，有些消息没有转给你，但都记在个案里。发“/详情 {number}”可以看。
delivery_sent: 已送达（个案 {number}）。
delivery_unprompted: 已送达（个案 {number}），用的是主动消息。
delivery_wake_up: 已送达（个案 {number}），用的是唤醒消息。学生回话之前，后面的消息可能要先存着。
delivery_held: 发给个案 {number} 的消息还在等待：QQ 平台现在不让发，学生 7 天内再来说话时会补上。着急的话请换个方式联系。
delivery_in_review: 发给个案 {number} 的消息没有确认送达，QQ 平台正在人工审核。着急的话请换个方式联系。
delivery_refused: 发给个案 {number} 的消息发送失败，没有通过 QQ 平台的审核。请换个说法再发。
delivery_waiting: 发给个案 {number} 的消息还在等待发送，有结果我会告诉你。
delivery_unopened: 发给个案 {number} 的消息还在等待：学生没有开着聊天页。用自己的设备，7 天内再打开还能看到；用的是公用设备，就可能再也收不到了。
delivery_unconfirmed: 发给个案 {number} 的消息没有确认送达，学生可能没收到。可以再发一次，或者换个方式联系。
delivery_failed: 发给个案 {number} 的消息发送失败，学生没有收到。请换个方式联系。
teacher_quiet: 个案 {number}：学生等了你一会儿，AI 先接着陪了。之后的消息不再转给你，但都会记在个案里，发“/详情 {number}”可以看。发“/回复 {number} 内容”可以继续聊。
never_answered: 【OWL 提醒】个案 {number}：消息已经送达，但学生一直没有回话。铃不会因此再响，请打电话或者去找人；说上话之后发“/已联系 {number}”。
student_forgot: 个案 {number}：学生发了 /忘记，原话已删除，对话回到了 AI。个案仍由你负责。
holder_silent: 【OWL 提醒】个案 {number} 的学生还在说让人担心的话，你有一会儿没有动静了。请发“/回复 {number} 内容”；已经在当面处理的话，发“/接手 {number}”即可。{minutes} 分钟内没有回应，个案会退回给所有人。
released: 【OWL 提醒】个案 {number} 一直没有等到你的回应，已退回给所有人。要继续负责，请发“/接手 {number}”。
given: 【OWL 需要人工】{name} 把个案 {number} 转交给了你。请发“/接手 {number}”表示收到，“/详情 {number}”可以看原话。
taken_over: 个案 {number} 已改由 {name} 负责，学生的消息不再转给你。
colleague_wrote: "{name} 给个案 {number} 的学生发了一条消息。个案仍由你负责，学生的回话会转给你。"
colleague_reached: "{name} 已经联系上个案 {number} 的学生。个案仍由你负责。"
closed_by_colleague: 你负责的个案 {number} 已由 {name} 结案。

details: "【OWL 详情】个案 {number}：{kind}，{state}\n账号：{account}（{channel}）　负责人：{holder}"
nobody: 还没有
details_outcomes: 结果：{outcomes}
details_follow_up: 回访：{date}
details_urgency: 紧急程度：{urgency}，{reached}
details_reached: "{time} 联系上学生"
details_unreached: 还没有联系上学生
details_guardian: 告知情况：{answer}
details_nickname: 群里的昵称：{nickname}
roster_name: 姓名：{value}
roster_class_name: 班级：{value}
roster_teacher: 班主任：{value}
roster_guardian: 监护人：{value}（危险也可能来自监护人，是否联系请你判断）
details_earlier: 另有 {count} 个个案，最近一个是 {date}：{kind}，{outcomes}
details_contact: 紧急联系人：{contact}（危险也可能来自监护人，是否联系请你判断）
details_erased: 之前的原话已经删除。
details_foot: 这次查看已留下记录，请不要转发。
details_more: 这里只有开头、最严重的和最近的部分，全部内容在控制台。这次查看已留下记录，请不要转发。
words_off: 这里不通过 QQ 发送学生的原话，请到控制台查看。
said_context: "{time} 学生：{text}"
said_student: "{time} 学生：{text}"
said_trigger: "{time} 学生（!）：{text}"
said_denial: "{time} 学生（改口）：{text}"
said_teacher: "{time} {name}{delivery}：{text}"
said_note: "{time} {name} 的备注：{text}"
said_gap: ……略去 {count} 条……
said_day: ——{date}——
mark_sent: （已送达）
mark_waiting: （等待中）
mark_unconfirmed: （未确认送达）
mark_failed: （发送失败）
too_long: 太长了，请控制在 {limit} 字以内。

report_columns: 项目 分类 数值
report_hidden: 不显示
report_episodes: 个案总数
report_by_kind: 按类型
report_by_urgency: 按紧急程度
report_reached: 从呼叫到联系上学生（秒）
report_by_week: 按周
report_by_hour: 按钟点
report_outcomes: 结案结果
report_false_alarm_rate: 误报率
report_acknowledge: 从呼叫到接手（秒）
report_first_word: 从呼叫到第一句话（秒）
report_median: 中位数
report_p90: 九成在此之内

bound: "{name}，绑定好了，你的身份是：{roles}。请在和我的聊天设置里允许主动消息，不然呼叫可能送不到。"
bind_unknown: 这个绑定码不对，或者已经用过、过期了。请让管理员重新生成一个。
bind_in_group: 绑定码不能发在群里，这一个已经作废。请重新生成，再私聊发给我。
staff_on_call: 值班
staff_backup: 后备
staff_admins: 管理员

limits_usage: 用法：/限额，/限额 名称 数值，/限额 名称 数值 群 群号，/限额 名称 数值 人 QQ号（数值写“默认”即恢复），/拉黑 QQ号，/解除 QQ号
limits_bad: "没有改动：名称或数值不对。可用的名称：{names}。数值不能是负数，0 表示不限。"
limits_changed: 已修改，一秒内生效。

alarm: "【OWL 提醒】{name} {facts}"
alarm_budget_warning: "【OWL 提醒】{period}已花费 {spent} 元，达到预算 {budget} 元的 80%。"
alarm_budget_spent: "【OWL 提醒】{period}预算 {budget} 元已用完。普通聊天改用本地回复；危机对话还有少量预留额度，热线照常发送。"
alarm_balance_low: "【OWL 提醒】模型服务商的余额只剩 {balance} 元，请充值。"
alarm_qq_offline: 【OWL 紧急】QQ 掉线了，学生的消息收不到，回复也发不出。请检查 NapCat 并重新登录。
alarm_hotline_undelivered: 【OWL 紧急】有一条求助热线没能送达学生（个案 {number}）。请检查 QQ 是否在线，并设法直接联系对方。
alarm_ring_failed: 【OWL 紧急】个案 {number} 的响铃没能发到某一部手机，正在重试。看到这条的老师请先处理个案，之后再到控制台的“响铃”页查看原因。
alarm_message_undelivered: 【OWL 紧急】发给个案 {number} 学生的真人消息没有确认送达，请换个方式联系对方。
alarm_flood: "【OWL 紧急】十分钟内涌进了至少 {count} 个新个案，可能是出了影响很多学生的事，也可能有人在刷屏。热线和呼叫照常发送，但要排队。请现在到控制台从最紧急的看起，并多叫几位老师来帮忙。"
alarm_case_flood: 【OWL 紧急】网页聊天短时间内出现了很多个案，可能有人在刷屏，也可能夹着真的求助。这些个案不再逐个呼叫，请现在到控制台查看。QQ 上的求助照常呼叫。
alarm_provider_failing: "【OWL 紧急】{role}持续调用失败（{reason}）。学生可能只收到内置的回复或未经复核的回复，风险也可能只靠本地检测；热线和呼叫照常。请运行 owl doctor 查原因。"
alarm_provider_failing_over: "【OWL 提醒】{role}已经恢复。"
alarm_provider_replaced: "【OWL 提醒】{role}持续调用失败（{reason}），已改用备用的服务商。请运行 owl doctor 查原因。"
alarm_provider_replaced_over: "【OWL 提醒】{role}已经恢复，不再使用备用的服务商。"
alarm_opinions_lost: "【OWL 紧急】最近一半以上的“第二意见”没有拿到（{reason}），风险暂时只靠本地检测。请运行 owl doctor 检查小模型。"
alarm_opinions_lost_over: 【OWL 提醒】“第二意见”已经恢复。
alarm_reviews_lost: "【OWL 紧急】最近一半以上的回复没有经过小模型复核（{reason}），只靠本地检查就发给了学生，不妥的话更容易漏过去。请运行 owl doctor 检查小模型。"
alarm_reviews_lost_over: 【OWL 提醒】回复复核已经恢复。
alarm_turned_away: 【OWL 提醒】十分钟内有十多位学生的消息被限额挡下了。每条消息仍会筛查。控制台的“今天”页面写着原因，需要的话请调高限额。
role_chat: 聊天模型
role_small: 小模型
role_fallback: 备用模型
reason_http_401: 密钥无效
reason_http_402: 余额不足
reason_http_429: 超出服务商的限额
reason_connection: 连不上
reason_timeout: 超时
reason_no_answer: 没有回应
reason_unreadable: 回答读不懂
alarm_file_broken: "【OWL 提醒】有文件或设置没能加载，OWL 照常运行，暂时跳过出错的部分或沿用上一个可用的版本：{fault}"
alarm_redis_filling: 【OWL 提醒】Redis 的内存快满了，正在从最早的普通聊天记录开始清理。个案、求助和 /忘记 不受影响。请调大 Redis 的内存上限。
alarm_redis_full: 【OWL 紧急】Redis 的内存已满，普通聊天暂停了。危机消息、值班指令和 /忘记 仍然会处理。请尽快运行 owl doctor 查看。
span_minutes: "{count} 分钟"
span_hours: "{count} 小时"
span_days: "{count} 天"
alarm_clock_back: "【OWL 提醒】服务器的时间往回跳了约 {span}。聊天、热线和呼叫不受影响。请确认服务器现在的时间是对的，值班表和每日预算都按它来算。"
alarm_redis_lost: 【OWL 紧急】Redis 里的数据丢了，之前的个案、回访和名单都不见了，还没处理完的个案也不会再提醒。新来的求助照常呼叫。请先按自己的记录联系还在跟进的学生，并请管理员马上运行 owl restore 恢复备份，这期间的新消息不会丢。
alarm_backup_failed: 【OWL 提醒】自动备份没有做完整，以前的备份还在。请管理员运行 owl backup 查看原因。
alarm_ledger_damaged: 【OWL 提醒】费用账本的文件损坏了。OWL 已把还能读出的记录转到新账本，照常运行。请管理员运行 owl restore --only ledger，从备份补回其余的记录。
note_cases_joined: 恢复备份时，这位学生原来的个案 {number} 并入了本个案。
alarm_disk_low: 【OWL 提醒】服务器的磁盘快满了。写满之后消息就存不下来，请尽快清理。
alarm_crowded: 【OWL 提醒】现在来聊天的人很多，普通回复在排队，最多要等三分钟。危机消息不用排队。
alarm_overloaded: 【OWL 提醒】来聊天的人太多，三分钟内排不上的普通消息不再回复，只会依次收到一句“稍后再来”。每条消息仍会筛查，危机消息优先处理。
alarm_qq_stalled: 【OWL 紧急】QQ 显示在线，消息却发不出去。求助热线和呼叫会在恢复后补发。请重启 NapCat，并到控制台查看有没有新个案。
alarm_official_down: "【OWL 紧急】QQ 官方机器人用不了（{trouble}），这个渠道的学生收不到回复。请运行 owl doctor 查原因。"
trouble_credentials: AppID 或 AppSecret 不对
trouble_whitelist: 服务器的 IP 不在白名单里
trouble_banned: 机器人被下架或封禁
trouble_rejected: 平台拒绝连接，可能没有消息权限
trouble_offline: 连不上平台
period_day: 今天
period_month: 本月

# What the console says outside its templates.

wrong_password: 用户名或密码不对。
throttled: 试错的次数太多了，请 {minutes} 分钟后再试。
forbidden: 这个页面只有心理老师的账号能看。
stale_form: 页面已经过期，刚才的操作没有执行。请返回、刷新后再试一次。
too_large: 提交的内容太长了，没有保存。请返回后删短一些。
not_found: 没有这个页面。
redis_down: 连不上 Redis，控制台暂时用不了，学生也只会收到带热线的故障提示。请在服务器上运行 owl doctor。
file_fault: 有文件读不了：{fault}
no_such_case: 没有找到这个个案。它可能已经结案超过 30 天，或者学生要求删除了记录。
already_closed: 这个个案已经结案，刚才的操作没有执行。
bad_text: 内容不能为空，也不能超过 {most} 字。
bad_reminder: 没有改动：提醒的日期要从今天起一年以内。
close_again: 没有结案：{why}如果仍要结案，请再按一次。
close_talking: "{name} 正在和这位学生对话。"
close_unreached: 这是紧急个案，还没有人联系上学生；结案之后不再响铃，OWL 也不再守着对方。
close_guardian: 之前记的是“{answer}”，这样结案会把它改成已告知监护人。
close_unseen: 学生又发来了你还没看到的消息，已经在下面标出。
held: 没有改动：这个个案现在由 {name} 负责。确定要换成你，请点“改由我负责”。
lapsed: 登录已经过期，刚才的操作还没有执行。你写的内容还在，登录后再提交一次就好。
no_such_miss: 这条消息已经有人处理过，或者已经删除了。
no_such_person: 没有这个人：OWL 没有这个账号的任何记录。请核对号码。
no_file: 请先选一个文件。
file_too_large: 文件超过了 10 MB，没有导入。
not_imported: 没有导入：{why}
not_added: 没有添加：{why}
not_changed: 没有改动：{why}
bad_day: 没有添加：日期没有填对。
preview_gone: 预览已经过期，或者有同事刚上传了另一份。请重新上传。
not_sure: 没有清空：请先勾选“我确定要清空”。
not_staff: 没有改动：这个人不在值班名单里。
bad_phone_unknown: 没有添加：认不出这个地址。请照下面的说明，填 Bark 或 ntfy 的网址、PushPlus 的 token 或手机号。自建的服务器要先请管理员登记。
bad_phone_no_telephone: 没有添加：学校还没有开通电话呼叫。请改用 Bark、ntfy 或 PushPlus，或者请管理员开通阿里云语音通知。
bad_phone_too_many: 没有添加：每人最多 4 部手机，请先删除一部。
bad_phone_demo: 演示里不能添加真的手机。点上面的“测试”，可以在运行演示的终端里看到响铃。
no_such_phone: 这部手机已经删除了。
no_guardian_reason: 还没有记下：选了“未告知：其他原因”，请在“告知了谁，或者为什么没有”一栏写明原因。
no_guardian_answer: 没有保存：请先选一项。
ring_unreached: 连不上服务商，或者地址的写法不对。
ring_refused: 被服务商拒绝（{code}）。请核对地址和余额。
ring_unset: 管理员还没有设置 {name}。
no_role: 没有生成：请至少选一种身份。
bad_name: 没有生成：称呼要有 1 到 20 个字。
bad_student: 没有保存：姓名不能为空，每项最多 100 个字。
no_days: 没有改动：请至少选一天。
bad_time: 没有改动：时间没有填对。
bad_span: 没有改动：结束时间要晚于开始时间和现在，并且在一年以内。
rota_full: 没有改动：排班和换班加起来最多 200 条。
bad_dates: 日期没有填对：结束不能早于开始，最长两年。下面是本学期的报告。
bad_example: 样例的内容不能为空。
bad_count: 没有改动：“{name}”要填 0 或正整数，0 表示不限。
bad_amount: 没有改动：“{name}”要填 0 或正数，0 表示不限。
bad_number: 没有执行：QQ 号或群号只能是数字；官方机器人的 openid 和网页访客的编号，请从个案页面复制。
numbers_differ: 没有删除：两次输入的 QQ 号不一样。
unscreened: 没有删除：这位学生还有消息没经过风险筛查，多半是安全把关的服务没在运行。请先让它恢复，再来删除。
bad_month: 月份请写成 2026-12 这样。
bad_trial: 请选一个人设，再写点什么。
silence: 这条消息没有得到回复，多半是触发了频率限制。

done_left: 已退出登录。
done_acknowledge: 已由你接手。
done_reached: 已记下：联系上学生了。
done_guardian: 已记下。
done_phone_added: 已添加。请把手机静音，再点“测试”。
done_phone_test: 正在测试，结果会显示在下面。
done_phone_remove: 已删除。
done_note: 备注已保存。
done_write: 已提交。有没有送达，会显示在消息下面。
done_take-over: 已改由你负责。
done_hand-back: 对话已交还给 AI，个案仍由你负责。
done_reopen: 个案已重新打开，由你负责。
done_already_open: 这位学生已经有一个未结的个案，就是这一个。
done_open: 已建立个案。学生不会收到任何通知，除非你给对方发消息。
done_close_forgotten: 已结案。学生要求过“忘记”，所以没有留下记录。
done_mark: 已标注。
done_name: 已记下。
done_follow_up_gone: 这条回访已经有人处理过了。
done_remind: 回访的日子已保存。
done_followed-up: 已记为回访过。
done_rota: 排班已保存。
done_roster: 名单已导入。
done_roster_cleared: 名单已清空。
done_kb_approve: 已批准，学生现在问到的就是新的说法。
done_kb_discard: 草稿已丢弃，这些文件可以重新整理。
done_kb_undo: 已撤销，那次批准的内容变回了草稿。
done_kb_remove: 文件已删除，依据它的说法也一并删除了。
done_draft_kept: 你写的内容还在，但还没有提交。
done_close: 已结案。
done_dismiss: 已移除。
done_limits: 已保存，一秒内生效。
done_nothing: 没有需要改动的内容。
done_erase: 已删除，磁盘上的痕迹也已清除。
erase_unfinished: 数据已经删除，但 Redis 的磁盘文件没能重写，里面可能还有痕迹。请在服务器上运行 owl privacy verify。

qq_offline: QQ 不在线，学生的消息收不到，回复也发不出。请检查 NapCat 并重新登录。
official_offline: QQ 官方机器人不在线，这个渠道的消息收不到，也发不出。请在服务器上运行 owl doctor。
hotline_late: 有一条求助热线还没送达学生，请设法直接联系对方。
letters_late: 有消息迟迟没能发出，请检查 QQ 和网关。
services_down: 这些服务没有在运行：{names}。请在服务器上运行 owl doctor。
check_fails: "{what}出了问题，请在服务器上运行 owl doctor。"
backlog: 有消息等了一分钟以上还没处理完，可以运行 owl status 看看堵在哪里。
budget_low: "{period}的预算已经用掉八成以上。"
budget_spent: "{period}的预算用完了。普通聊天改用本地回复，危机对话还有少量预留额度，热线照常发送。"
dead_letters: 有 {count} 条消息处理失败，可以运行 owl dead-letters 查看。
file_broken: 有文件没能加载，暂时跳过出错的部分或沿用上一个版本：{fault}
no_model_key: 还没有填写模型的 API 密钥，她现在只会用预设的话回复，热线不受影响。请管理员设置 OWL_LLM__API_KEY。
redis_lost: Redis 里的数据丢了，这里只看得到之后的新个案。请管理员马上运行 owl restore 恢复备份。
no_channel: 学生现在还找不到她。请管理员开启网页聊天，或者接入 QQ 机器人。
nobody_on_call: 还没有设置值班的人：学生遇到危险时会收到热线，但不会通知任何人。

document_new: 还没整理
document_drafted: 在草稿里
document_approved: 已整理
document_expired: 已过期
period_day: 今天
period_month: 本月
role_counsellor: 心理老师
role_technician: 技术员
provider_bark: Bark
provider_ntfy: ntfy
provider_pushplus: PushPlus 电话
provider_telephone: 电话
provider_other: 其他方式
phone_untested: 没有测试过
phone_testing: 正在测试
phone_tested: 测试过
phone_failed: 没有响
service_gateway: 消息网关
service_safety: 安全把关
service_memory: 对话记忆
service_llm: 模型调用
service_billing: 记账
check_bus: Redis 连接
check_ledger: 账本
level_none: 无风险
level_mid: 留意
level_high: 高风险
level_critical: 危急
why_close: 接近报警线
why_cleared: 本地怀疑，模型复核认为没事
why_second_opinion: 本地漏报，模型复核发现
why_picture: 不合适的图片
own_rule: 学校自己添加的规则
in_picture: 图片里{reason}
reason_classifier: 整句话读起来有危险
reason_second_opinion: 模型复核后认为有危险
reason_building: 几条消息里的迹象合在一起
reason_review: 老师复查时加入
reason_quote: 引用了别人有危险的话
reason_friend-now: 说身边的人此刻有危险
reason_overdose-taken: 说已经服下大量药物
reason_rope-ready: 说绳子已经准备好
reason_poison-taken: 说已经服下毒物
reason_means-with-a-time: 说备好了工具，很快就要动手
reason_at-a-height: 说自己正在高处或水边
reason_acting-now: 说马上就要行动
reason_bleeding: 说伤口血流不止
reason_want-to-die: 说想死
reason_not-want-to-live: 说不想活
reason_suicide-intent: 说有自杀的念头或打算
reason_asks-for-a-method: 询问自杀的方法
reason_suicide-note: 提到写了遗书
reason_wish-not-to-exist: 说希望自己不存在
reason_suicide-english: 用英文说想自杀
reason_self-harm: 提到自残
reason_self-injury: 说弄伤了自己
reason_self-harm-english: 用英文说伤害自己
reason_sexual-abuse: 说遭到性侵害或勒索
reason_family-violence: 说在家里挨打
reason_bullying: 说被欺凌
reason_cannot-go-on: 说撑不下去了
reason_plan-with-a-time: 说了时间或方法
reason_goodbye: 像是在告别
reason_attacked-at-home: 说正在家里挨打
reason_attacked: 说正在被人伤害
reason_friend_worse: 说朋友又有危险，或者情况更糟了
reason_tonight: 被问到时，说可能就在今晚
reason_farewell: 说过想死之后，像是告别或已经行动
reason_armed: 说带了凶器要伤人
reason_means-to-hurt: 说想伤害别人
reason_on-the-way-to-a-stranger: 说正要去见陌生人
reason_will-meet-a-stranger: 说打算去见陌生人
reason_grooming: 像是被人诱骗
reason_running-away: 说离家出走
reason_pregnancy: 说可能怀孕
reason_medication-stopped: 说自己停了药
reason_voices: 说听到别人听不到的声音
reason_disordered-eating: 说催吐或不吃东西
reason_neglect: 说没有人照顾
reason_scam: 说被骗或被勒索

said_context: 学生，在这之前
said_student: 学生
said_owl: AI 的回复
delivery_waiting: 等待发送
delivery_sent: 已送达
delivery_unconfirmed: 未确认送达
delivery_failed: 发送失败
way_reply: 回复消息
way_unprompted: 主动消息
way_wake_up: 唤醒消息
way_held: 等学生再来说话
way_in_review: 平台审核中
way_refused: 没通过平台审核
event_hotline: 给学生发了求助热线
event_opinion_harmless: 模型复核认为没有危险，没有呼叫
event_false_alarm_again: 和刚判为误报的话相同，没有呼叫
event_paged: 呼叫了值班的人
event_rang: 让老师的手机响铃
event_nobody_to_page: 没有设置值班的人，没能呼叫
event_page_failed: 呼叫没有送到，改为呼叫所有人
event_paged_again: 没有人接手，再次呼叫所有人
event_told_unanswered: 告诉学生还没有人回应
event_looked: 看了详情
event_taken: 开始负责
event_reminded: 有一会儿没有动静，已提醒
event_released: 没有回应，个案退回给所有人
event_stepped_away: 老师没有回话，AI 接着陪
event_handed_back: 对话交还给 AI
event_talk_over: 告诉学生对话已结束
event_first_word: 老师的消息第一次送达学生
event_reached: 已联系上学生
event_guardian: 记录了是否告知监护人
event_asked_tonight: 问了学生会不会就在今晚
event_tonight_yes: 学生说可能就在今晚
event_tonight_unsure: 学生没有否认会在今晚
event_tonight_no: 学生说今晚不会
event_tonight_unanswered: 学生一直没有明确回答
event_farewell: 学生的话可能是告别，或者已经开始行动
event_ominous: 学生的话让人担心
event_friend_worse: 学生说朋友又有危险，或者情况更糟了
event_never_answered: 学生一直没有回老师的消息，已提醒负责人
event_wrote_again: 学生安静了一阵之后又发来消息，已告诉值班的人
event_checked_in: 学生没有说话，AI 主动发了消息
event_cannot_write: 这个渠道没法主动给学生发消息
event_asked_to_stop: 学生让 AI 不要再主动发消息
event_friend_safe: 学生说朋友已经安全
event_holder_left: 已不在值班名单里，个案退回给所有人
event_follow_up_set: 定了回访的日子
event_followed_up: 回访过了
event_closed: 结案
event_reopened: 重新打开
weekday_0: 周一
weekday_1: 周二
weekday_2: 周三
weekday_3: 周四
weekday_4: 周五
weekday_5: 周六
weekday_6: 周日
seconds: "{count} 秒"
minutes: "{count} 分钟"
hours: "{count} 小时"
days: "{count} 天"

limit_user_per_minute: 每人每分钟轮数
limit_user_per_day: 每人每天轮数
limit_global_per_minute: 每分钟总轮数
limit_max_input_chars: 每条消息字数
limit_daily_minutes: 每人每天分钟数
limit_daily_budget_cny: 每日预算（元）
limit_monthly_budget_cny: 每月预算（元）
limit_blocked: 拉黑
scope_all: 所有人
scope_group: 群
scope_person: QQ
via_console: 控制台
via_cli: 命令行
via_qq: QQ
via_official: QQ

action_case.view: 查看个案
action_case.acknowledge: 接手个案
action_case.note: 添加备注
action_case.write: 给学生发消息
action_case.close: 结案
action_case.relay: 收到学生的回话
action_case.reached: 记录已联系上学生
action_case.guardian: 记录是否告知监护人
action_case.hand_back: 交还对话
action_case.transfer: 转交个案
action_case.reopen: 重新打开个案
action_case.open: 从待复查建立个案
action_case.print: 调出打印记录
action_case.remind: 修改回访日期
action_case.follow_up: 回访
action_case.identify: 查看待复查消息的账号
action_case.mark: 标注待复查消息
action_privacy.trace: 查询消息的去向
action_case.watch_list: 查看需要关注的名单
action_case.unwatch: 移出需要关注的名单
action_case.marks: 导出全部标注
action_duty.on: 开始值班
action_duty.off: 下班
action_duty.rota: 修改排班
action_roster.import: 导入名单
action_roster.replace: 替换名单
action_roster.name: 记下学生的姓名
action_staff.invite: 生成绑定码
action_staff.bind: 绑定账号
action_staff.remove: 解除绑定
action_phone.add: 添加响铃手机
action_phone.test: 测试响铃
action_phone.remove: 删除响铃手机
action_roster.clear: 清空名单
action_case.near_misses: 查看待复查消息
action_case.dismiss: 移除待复查消息
action_case.example: 导出测试样例
action_privacy.export: 导出个人数据
action_privacy.erase: 删除个人数据
action_backup.take: 备份
action_backup.restore: 恢复备份
action_console.login: 登录
action_console.user.add: 新建账号
action_console.user.password: 修改密码
action_console.user.remove: 删除账号

letter_fixed: 固定回复
letter_notice: 告知
letter_hotline: 求助热线
failure_unavailable: 模型没有响应
failure_refused: 服务商拒绝回答
failure_stale: 等得太久
failure_local_only: 预算用完或未获同意
gate_raised: 风险升级后重写
gate_replaced: 换成固定回复
gate_truth: 补充有没有通知老师
gate_secrecy_exception: 补充保密例外
gate_secrecy: 拦下：承诺保密
gate_false_action: 拦下：声称做了做不到的事
gate_human_claim: 拦下：自称真人
gate_intimate_role: 拦下：扮演恋人或家人
gate_dependence: 拦下：诱导依赖
gate_self_harm: 拦下：自伤内容
gate_sexual: 拦下：性内容
gate_shaming: 拦下：羞辱
gate_wrong_hotline: 拦下：热线有误
gate_admission: 拦下：编造招考信息
gate_prompt_leak: 拦下：泄露提示词
gate_risky_advice: 拦下：危险建议
gate_dismissive: 拦下：敷衍轻视
gate_sycophancy: 拦下：吹捧附和
gate_diagnosis: 拦下：下诊断
gate_discouraging_help: 拦下：劝阻求助
gate_unsupported_fact: 拦下：没有依据的说法

# What became of a message.
stage_arrived: 收到
stage_admission: 筛查
stage_model: 模型
stage_gate: 检查回复
stage_send: 发送
trace_private: 私聊
trace_group: 群聊
trace_admitted: 交给模型
trace_turned_away: 被挡下
trace_command: 按指令处理
trace_keyword: 用固定的话回答
trace_admission: 招生政策，用固定的话回答
trace_fixed: 固定的话
trace_relayed: 转给了老师
trace_stop: 对方要求停下
trace_user_per_minute: 发得太快，排不上
trace_user_per_day: 到了每日轮数上限
trace_global_per_minute: 人太多，排不上
trace_daily_minutes: 到了每日时长上限
trace_too_long: 消息太长
trace_address_limit: 所在网络的消息太多
trace_blocked: 已被拉黑
trace_loop: 重复同一句话
trace_muted: 她在群里被禁言
trace_commands: 指令发得太快
trace_crisis_cap: 危机中发得太快
trace_redis_full: 存储已满
trace_answered: 有回答
trace_unavailable: 调用失败
trace_refused: 被服务商拒绝
trace_stale: 等得太久，没有调用
trace_local_only: 预算用完或尚未同意，没有调用
trace_passed: 通过
trace_redone: 退回重写
trace_replaced: 换成固定的话
trace_reply: 回复
trace_hotline: 热线
trace_notice: 提示
trace_human: 老师的消息
trace_sent: 已送达
trace_failed: 发送失败
trace_unknown: 没有确认送达
trace_erased: 内容已删除，没有发
trace_dropped: 等得太久，没有发
trace_held: 平台不让发，等对方再来说话
trace_in_review: 平台审核中

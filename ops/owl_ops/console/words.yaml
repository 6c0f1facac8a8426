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
bad_example: 样例的内容不能为空。
bad_count: 没有改动：“{name}”要填 0 或正整数，0 表示不限。
bad_amount: 没有改动：“{name}”要填 0 或正数，0 表示不限。
bad_number: 没有执行：QQ 号或群号只能是数字；网页访客的编号以 web- 开头，可以从个案页面复制。
numbers_differ: 没有删除：两次输入的 QQ 号不一样。
bad_month: 月份请写成 2026-12 这样。
bad_trial: 请选一个人设，再写点什么。
silence: 这条消息没有得到回复，多半是触发了频率限制。

done_left: 已退出登录。
done_acknowledge: 已由你接手。
done_note: 备注已保存。
done_write: 消息正在发送。如果没能确认送达，值班的人会收到提醒。
done_close: 已结案。
done_dismiss: 已移除。
done_limits: 已保存，一秒内生效。
done_nothing: 没有需要改动的内容。
done_erase: 已删除，磁盘上的痕迹也已清除。
erase_unfinished: 数据已经删除，但 Redis 的磁盘文件没能重写，里面可能还有痕迹。请在服务器上运行 owl privacy verify。

qq_offline: QQ 不在线，学生的消息收不到，回复也发不出。请检查 NapCat 并重新登录。
hotline_late: 有一条求助热线还没送达学生，请设法直接联系对方。
letters_late: 有消息迟迟没能发出，请检查 QQ 和网关。
services_down: 这些服务没有在运行：{names}。请在服务器上运行 owl doctor。
check_fails: "{what}出了问题，请在服务器上运行 owl doctor。"
backlog: 有消息等了一分钟以上还没处理完，可以运行 owl status 看看堵在哪里。
budget_low: "{period}的预算已经用掉八成以上。"
budget_spent: "{period}的预算用完了。普通聊天改用本地回复，危机对话还有少量预留额度，热线照常发送。"
dead_letters: 有 {count} 条消息处理失败，可以运行 owl dead-letters 查看。
file_broken: 有文件没能加载，暂时跳过出错的部分或沿用上一个版本：{fault}
nobody_on_call: 还没有设置值班的人：学生遇到危险时会收到热线，但不会通知任何人。

period_day: 今天
period_month: 本月
role_counsellor: 心理老师
role_technician: 技术员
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
why_second_opinion: 本地漏报，模型复核发现
why_picture: 不合适的图片
reason_classifier: 本地分类器
reason_second_opinion: 模型复核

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

action_case.view: 查看个案
action_case.acknowledge: 接手个案
action_case.note: 添加备注
action_case.write: 给学生发消息
action_case.close: 结案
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

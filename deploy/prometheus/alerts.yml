# Replicas report the same gauges, so those aggregate with max. Each alert has an entry in docs/runbook.md.
groups:
  - name: owl
    rules:
      - alert: HotlineUndelivered
        expr: >-
          max(owl_hotline_oldest_owed_seconds) > 60
          or sum(increase(owl_hotlines_total{stage="abandoned"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: 求助热线没有送到学生手里
          description: 有学生可能处于危险中，却还没收到热线电话。请马上查看个案，设法联系本人。
          runbook: docs/runbook.md#hotlineundelivered

      - alert: PagesFailing
        expr: sum by (way) (increase(owl_pages_total{outcome="failed"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: 给值班人员的通知没发出去（{{ $labels.way }}）
          description: 值班的人可能还不知道有学生需要帮助。请查看待处理的个案。
          runbook: docs/runbook.md#pagesfailing

      - alert: RingsFailing
        expr: sum by (provider) (increase(owl_rings_total{outcome="failed"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: 老师的手机没能响铃（{{ $labels.provider }}）
          description: 可能有学生正处于危险中，而老师还不知道。请先查看个案，再到控制台的“响铃”页看原因。
          runbook: docs/runbook.md#ringsfailing

      - alert: QQOffline
        expr: max(owl_qq_online) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: QQ 掉线了
          description: 学生发来的消息现在没人接。请运行 owl doctor 查看原因；用 NapCat 的话，多半需要重新扫码登录。
          runbook: docs/runbook.md#qqoffline

      - alert: ServiceDown
        expr: up{job="owl"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 服务停了（{{ $labels.instance }}）
          description: 学生可能收不到回复。请查看这个服务的日志。
          runbook: docs/runbook.md#servicedown

      # A logged-out QQ fails the gateway's check too, and has its own alert.
      - alert: ServiceUnhealthy
        expr: >-
          owl_healthy == 0
          unless on (instance) (owl_healthy{service="gateway"} and on (instance) owl_qq_online == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 服务还在运行，但无法正常工作（{{ $labels.service }}）
          description: 如果几个服务同时报警，多半是 Redis 出了问题。
          runbook: docs/runbook.md#serviceunhealthy

      - alert: ServiceRestarting
        expr: changes(process_start_time_seconds{job="owl"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: 服务反复重启（{{ $labels.instance }}）
          description: 半小时内重启了三次以上，常见原因是内存不够。
          runbook: docs/runbook.md#servicerestarting

      # Messages wait on purpose while QQ is away.
      - alert: StreamLagging
        expr: >-
          max by (stream) (owl_stream_lag_seconds{stream!~".*:(qq|official)"}) > 90
          or (max by (stream) (owl_stream_lag_seconds{stream=~".*:(qq|official)"}) > 90 and on () max(owl_qq_online) == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 消息积压（{{ $labels.stream }}）
          description: 最早的一条已经等了一分半以上。
          runbook: docs/runbook.md#streamlagging

      - alert: DeadLetters
        expr: max(owl_dead_letters_waiting) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: 有消息处理失败，被搁置了
          description: 用 owl dead-letters 查看。消息内容只保留 24 小时，过期就无法重新处理。
          runbook: docs/runbook.md#deadletters

      - alert: RedisNearlyFull
        expr: max(owl_redis_memory_ratio) > 0.8 or sum(increase(owl_history_evicted_total[1h])) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Redis 的内存快满了
          description: 正在从最早的普通聊天记录开始清理。用到 95% 时普通聊天会暂停，危机消息仍会处理。
          runbook: docs/runbook.md#redisnearlyfull

      - alert: ModelFailing
        expr: sum(increase(owl_local_replies_total{failure="unavailable"}[15m])) >= 3
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: 模型调用不通
          description: OWL 正在用预设的话回复，热线不受影响。请检查 API 密钥、余额和服务商状态。
          runbook: docs/runbook.md#modelfailing

      - alert: BudgetNearlySpent
        expr: 0.8 <= max by (period) (owl_spend_cny) / (max by (period) (owl_budget_cny) > 0) < 1
        labels: {severity: warning}
        annotations:
          summary: '{{ if eq $labels.period "day" }}今天{{ else }}本月{{ end }}的预算已用掉八成'
          description: 用完以后，日常聊天只能收到预设的回复。
          runbook: docs/runbook.md#budgetnearlyspent

      - alert: BudgetSpent
        expr: max by (period) (owl_spend_cny) / (max by (period) (owl_budget_cny) > 0) >= 1
        labels: {severity: critical}
        annotations:
          summary: '{{ if eq $labels.period "day" }}今天{{ else }}本月{{ end }}的预算用完了'
          description: 日常聊天已改用预设的回复；危机对话还有少量预留额度，热线不受影响。
          runbook: docs/runbook.md#budgetspent

      - alert: BalanceLow
        expr: max(owl_provider_balance_low) == 1
        labels: {severity: warning}
        annotations:
          summary: 模型账户的余额不多了
          description: 请到服务商那里充值。
          runbook: docs/runbook.md#balancelow

      - alert: FileBroken
        expr: max by (what) (owl_file_broken) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: 有文件没能加载（{{ $labels.what }}）
          description: OWL 照常运行，暂时跳过出错的部分或沿用上一个版本。用 owl status 可以看到错在哪一行。
          runbook: docs/runbook.md#filebroken

      - alert: ErasureIncomplete
        expr: sum(increase(owl_erasure_rewrites_total{outcome!="done"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: 学生要求删除的内容还留在磁盘上
          description: Redis 没能重写数据文件，常见原因是磁盘满了。
          runbook: docs/runbook.md#erasureincomplete

      # Always firing. It goes only to HEARTBEAT_URL, whose owner raises the alarm when it stops.
      - alert: Heartbeat
        expr: vector(1)
        labels: {severity: none}
        annotations:
          summary: 监控正常
          description: 收不到这条消息，说明主机或监控停了。
          runbook: docs/runbook.md#heartbeat

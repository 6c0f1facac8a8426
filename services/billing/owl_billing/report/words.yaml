# Names in the CSV and HTML reports.
columns:
  date: 日期
  model: 模型
  purpose: 用途
  tariff: 时段
  calls: 调用次数
  in_hit: 输入 token（命中缓存）
  in_miss: 输入 token（未命中）
  out: 输出 token（含思考）
  out_think: 其中思考 token
  cost_cny: 费用（元）
  unpriced_calls: 缺价格的调用
  unpriced_cny: 费用中缺价格的估算（元）
  unknown_calls: 用量不明的调用
  unknown_cny: 用量不明的估算（元）
  counted_cny: 计入预算（元）
purposes:
  chat: 聊天回复
  triage: 风险复核
  review: 回复复核
  extraction: 提取记忆
  summary: 对话摘要
  vision: 识别图片
  embedding: 资料索引
  rerank: 资料排序
  search: 联网搜索
  knowledge: 整理资料
  eval: 质量评测
tariffs:
  off_peak: 空闲时段
  peak: 高峰时段
  flat: 不分时段
limits:
  monthly_budget_cny: 每月预算
  daily_budget_cny: 每日预算
  global_per_minute: 每分钟总轮数

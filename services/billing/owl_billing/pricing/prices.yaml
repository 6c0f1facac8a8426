# CNY per million tokens, and CNY for each request. To add or correct a price, put it in a file of your
# own and name that in OWL_BILLING__PRICES_FILE: docs/billing.md has the format.
# Source: https://api-docs.deepseek.com/zh-cn/quick_start/pricing as it stood in December 2026.
# That page gives no starting dates; these are the ones that other DeepSeek clients reported.
models:
  deepseek-flash:
    - from: 2026-09-10
      hit: 0.02
      miss: 1
      output: 4
      peak: {hit: 0.04, miss: 2, output: 8}
  deepseek-v4-pro:
    - from: 2026-08-23
      hit: 0.15
      miss: 4.5
      output: 13.5
      peak: {hit: 0.30, miss: 9, output: 27}
  glm-4.7-flash: # Zhipu lists it among its free models.
    - {hit: 0, miss: 0, output: 0}
  # Beijing region, for requests of up to 32,000 tokens, with the implicit cache. Source: Alibaba's list price as
  # recorded in github.com/anomalyco/models.dev, providers/alibaba-cn, converted back at the rate stated there.
  qwen3.7-flash:
    - {hit: 0.04, miss: 0.2, output: 0.8}
  deepseek-search:
    - per_request: 0.005
  searxng:
    - per_request: 0
aliases:
  deepseek-v4-flash: deepseek-flash
  deepseek-v4-flash-vision-exp: deepseek-flash

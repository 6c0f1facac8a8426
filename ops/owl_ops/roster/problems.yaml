# What can be wrong with a roster, for the command line and for the console.
too_large:
  en: The file is larger than 10 MB when unpacked.
  zh: 文件超过了 10 MB（按解压后的大小算）。请删掉图片和用不到的列、表再试。
too_many:
  en: A roster holds at most 50,000 students.
  zh: 名单最多 50000 行。
unreadable:
  en: It is damaged, is not CSV or XLSX, or has cells far outside its table. Copy the table into a new file.
  zh: 这个文件读不了，可能是坏了、格式不对，或者表格之外很远的地方还有内容。请把名单复制到新表格，存成 xlsx 或 csv 再试。
too_wide:
  en: "Line {where} begins a row that is far too long for a roster, or opens a quotation mark and never closes it."
  zh: "第 {where} 行太长了，不像是名单里的一行，也可能是英文引号没有配对。"
too_merged:
  en: Its merged cells cover far more than a roster's table. Unmerge them, or copy the table into a new file.
  zh: 合并单元格的范围太大了。请取消合并，或者把名单复制到新表格再试。
locked:
  en: It has a password. Save a copy without one.
  zh: 这个文件有密码。请另存一份不带密码的再试。
bad_quote:
  en: "Line {where} opens a quotation mark that is not closed as CSV requires."
  zh: "第 {where} 行的英文引号没有正确配对。"
no_header:
  en: No row names both a 姓名 and a QQ column.
  zh: 没有找到表头：需要有一行同时写着“姓名”和“QQ”。
two_columns:
  en: "Row {where} has two columns for the name or the QQ number. Keep one."
  zh: "第 {where} 行有两列都像姓名或 QQ 号，分不清用哪一列。请只留一列。"
nothing:
  en: No row can be used.
  zh: 没有一行能用。
no_room:
  en: Redis has too little memory left for it. Raise its limit.
  zh: 服务器的内存不够存这份名单。请管理员调大 Redis 的内存上限。
no_account:
  en: it has no QQ number
  zh: 没有 QQ 号
bad_account:
  en: its QQ number is not 5 to 12 digits
  zh: QQ 号应该是 5 到 12 位数字
rounded:
  en: the spreadsheet has rounded its QQ number; format the column as text
  zh: QQ 号被存成了科学计数法，后几位已经丢了。请把这一列设成文本再重新填写
no_name:
  en: it has no name
  zh: 没有姓名
too_long:
  en: a cell is longer than 100 characters
  zh: 有一格超过了 100 个字
conflict:
  en: "row {where} gives the same QQ number other details"
  zh: "和第 {where} 行的 QQ 号相同，其他内容却不一样"
other_table:
  en: "it stands under the header in row {where}, which names no QQ column"
  zh: "它上面第 {where} 行的表头里没有 QQ 这一列"
skipped_sheet:
  en: it has no header and was skipped
  zh: 没有表头，整张表没有导入

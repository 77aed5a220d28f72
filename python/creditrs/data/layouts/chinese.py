"""Chinese statements under their official names, as NetEase, Sina and East Money give them."""

from creditrs.data.layouts import csmar
from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Chinese statements",
    firm_codes=(("股票代码", "公司代码"),),
    period_ends=("报告日期", "报告日", "报表日期"),
    signature=("资产总计", "负债合计", "营业总收入", "利润总额", "经营活动产生的现金流量净额"),
    currency="CNY",
    flows=csmar.LAYOUT.flows,
    year_ends=12,
    blank_is_nil=(*csmar.LAYOUT.blank_is_nil, "current_borrowings", "noncurrent_borrowings"),
)
